#pragma once

// The release family's rules for `recount why` (diagnosis.cpp) and `recount audit` (audit.cpp).

#include <vector>

#include "engine/incident/audit/comparison.hpp"
#include "engine/incident/why/diagnosis.hpp"

namespace recount::release {

[[nodiscard]] std::vector<incident::Diagnoser> diagnosers();
[[nodiscard]] std::vector<incident::Auditor> auditors();

}  // namespace recount::release
