#pragma once

#include <vector>

#include "engine/incident/diagnosis.hpp"
#include "engine/incident/review.hpp"

namespace recount::release {

[[nodiscard]] std::vector<incident::Diagnoser> diagnosers();
[[nodiscard]] std::vector<incident::Auditor> auditors();

}  // namespace recount::release
