#pragma once

// The extra detail that `recount status` shows for a control plane.

#include <recount/kinds/control_plane.hpp>

#include "engine/incident/query/detail.hpp"

namespace recount::control_plane {

// Returns the next step, what blocks it, and a table of how each Machine is counted.
[[nodiscard]] std::optional<incident::Detail> control_plane_detail(
    const ControlPlane::Data& data, const incident::DetailContext& context);

}  // namespace recount::control_plane
