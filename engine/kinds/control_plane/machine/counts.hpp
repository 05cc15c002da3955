#pragma once

// Computes the replica counts of a control plane.

#include <recount/kinds/control_plane.hpp>

namespace recount::control_plane {

struct Counts {
  Replicas replicas = 0;
  Replicas updated = 0;
  Replicas outdated = 0;  // Machines that need a rollout
  Replicas ready_machines = 0;
  Replicas available = 0;
  // The value of readyReplicas, or nullopt if it is unknown. Before v1beta2, Kubeadm counts Nodes
  // here, not Machines.
  std::optional<Replicas> ready;
};

// Counts the Machines. If the capture lacks some of them, uses the reported counts instead.
[[nodiscard]] Counts counts_of(const ControlPlane::Data& data);

}  // namespace recount::control_plane
