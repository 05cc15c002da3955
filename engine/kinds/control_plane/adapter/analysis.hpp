#pragma once

// The control plane family's rules for `recount why` and `recount audit`.

#include <vector>

#include "engine/incident/audit/comparison.hpp"
#include "engine/incident/why/diagnosis.hpp"

namespace recount::control_plane {

[[nodiscard]] std::vector<incident::Diagnoser> diagnosers();
[[nodiscard]] std::vector<incident::Auditor> auditors();

}  // namespace recount::control_plane
