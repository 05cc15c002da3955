#pragma once

// Reads what a control plane asks of its Machines, and what a Machine was made from.

#include <recount/kinds/control_plane.hpp>

#include "engine/capture/adapter/kind_adapter.hpp"

namespace recount::control_plane {

// Of RKE2Configs and infrastructure machines, which hold parts of a Machine's recipe.
[[nodiscard]] std::vector<capture::Fact> machine_config_facts(const Name& name,
                                                              capture::Json object);

[[nodiscard]] Recipe read_desired_config(const capture::ObservedObject& observed);
[[nodiscard]] Recipe read_machine_config(const capture::ObservedObject& observed);

}  // namespace recount::control_plane
