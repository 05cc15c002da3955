#pragma once

// Reads the configuration (the `Recipe`) that a control plane wants for its Machines, and the
// configuration that a Machine was created from.

#include <recount/kinds/control_plane.hpp>

#include "engine/capture/adapter/kind_adapter.hpp"

namespace recount::control_plane {

// The server configuration and the bootstrap configuration of RKE2.
[[nodiscard]] std::span<const capture::ComparedPart> config_parts();

// Extracts the template that an infrastructure machine was cloned from. Returns no facts for other
// kinds.
[[nodiscard]] std::vector<capture::Fact> machine_config_facts(const Name& name,
                                                              capture::Json object);

[[nodiscard]] Recipe read_desired_config(const capture::ObservedObject& observed);
[[nodiscard]] Recipe read_machine_config(const capture::ObservedObject& observed);

}  // namespace recount::control_plane
