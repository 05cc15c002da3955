#pragma once

// Computes the replica counts of a control plane.

#include <recount/kinds/control_plane.hpp>

namespace recount::control_plane {

// An import sends this as `spec.replicas` if the captured value is not a count. Journals store the
// number, so it must not change.
inline constexpr Replicas unknown_replicas = -(Replicas{1} << 40U);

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
