#pragma once

#include <vector>

#include "engine/incident/audit/comparison.hpp"
#include "engine/incident/why/diagnosis.hpp"

namespace recount::workload {

[[nodiscard]] std::vector<incident::Diagnoser> diagnosers();
[[nodiscard]] std::vector<incident::Auditor> auditors();

}  // namespace recount::workload
