#pragma once

// The control plane family's rules for `recount why` and `recount audit`.

#include <vector>

#include "engine/incident/audit/comparison.hpp"
#include "engine/incident/why/diagnosis.hpp"

namespace recount::control_plane {

[[nodiscard]] std::vector<incident::Diagnoser> diagnosers();
[[nodiscard]] std::vector<incident::Auditor> auditors();

// Whether the object has the annotation that pauses it, or the Paused condition of v1beta2, which
// also shows a pause of its Cluster.
[[nodiscard]] bool is_marked_as_paused(capture::Json object);

}  // namespace recount::control_plane
