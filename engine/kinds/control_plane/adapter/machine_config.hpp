#pragma once

// Reads what a control plane asks of its Machines, and what a Machine was made from.

#include <recount/kinds/control_plane.hpp>

#include "engine/capture/adapter/kind_adapter.hpp"

namespace recount::control_plane {

// Of RKE2Configs and infrastructure machines, which hold parts of a Machine's recipe.
[[nodiscard]] std::vector<capture::Fact> recipe_facts(const Name& name, capture::Json object);

[[nodiscard]] Recipe recipe_of_control_plane(const capture::ObservedObject& seen);
[[nodiscard]] Recipe recipe_of_machine(const capture::ObservedObject& seen);

}  // namespace recount::control_plane
