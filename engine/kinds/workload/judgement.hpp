#pragma once

#include <vector>

#include "engine/incident/diagnosis.hpp"
#include "engine/incident/review.hpp"

namespace recount::workload {

[[nodiscard]] std::vector<incident::Diagnoser> diagnosers();
[[nodiscard]] std::vector<incident::Auditor> auditors();

}  // namespace recount::workload
