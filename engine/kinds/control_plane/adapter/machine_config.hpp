#pragma once

// Reads the configuration (the `Recipe`) that a control plane wants for its Machines, and the
// configuration that a Machine was created from.

#include <recount/kinds/control_plane.hpp>

#include "engine/capture/adapter/kind_adapter.hpp"

namespace recount::control_plane {

// Extracts facts from RKE2Configs and infrastructure machines, which each hold a part of a
// Machine's configuration. Returns no facts for other kinds.
[[nodiscard]] std::vector<capture::Fact> machine_config_facts(const Name& name,
                                                              capture::Json object);

[[nodiscard]] Recipe read_desired_config(const capture::ObservedObject& observed);
[[nodiscard]] Recipe read_machine_config(const capture::ObservedObject& observed);

}  // namespace recount::control_plane
