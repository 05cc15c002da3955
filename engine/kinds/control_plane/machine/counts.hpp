#pragma once

#include <recount/kinds/control_plane.hpp>

namespace recount::control_plane {

struct Counts {
  Replicas replicas = 0;
  Replicas updated = 0;
  Replicas outdated = 0;  // need a rollout
  Replicas ready_machines = 0;
  Replicas available = 0;
  std::optional<Replicas> ready;  // readyReplicas, which is not always of Machines
};

// From the Machines or, if it is blind, as far as the report tells.
[[nodiscard]] Counts counts_of(const ControlPlane::Data& data);

}  // namespace recount::control_plane
