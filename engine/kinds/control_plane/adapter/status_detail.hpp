#pragma once

#include <recount/kinds/control_plane.hpp>

#include "engine/incident/query/detail.hpp"

namespace recount::control_plane {

// The next step, what it waits for, and how each Machine counts.
[[nodiscard]] std::optional<incident::Detail> control_plane_detail(
    const ControlPlane::Data& data, const incident::DetailContext& context);

}  // namespace recount::control_plane
