#pragma once

// Compares a Machine with the spec of its control plane, under the control plane's rules.

#include <recount/kinds/control_plane.hpp>

namespace recount::control_plane {

// A Machine of a control plane. It points into the control plane's data, so it is valid only while
// that data is unchanged. `operator->` gives access to the Machine's summary.
class Member {
 public:
  Member(const ControlPlane::Data& data, const std::string& name,
         const ClusterMachine::Summary& machine)
      : data_(&data), name_(&name), machine_(&machine) {}

  [[nodiscard]] const std::string& name() const { return *name_; }
  const ClusterMachine::Summary* operator->() const { return machine_; }

  [[nodiscard]] bool has_desired_version() const;
  // Names the first field in which the Machine differs from the spec. Returns "" if the Machine
  // matches.
  [[nodiscard]] std::string_view first_mismatch() const;
  [[nodiscard]] bool needs_rollout() const {
    return !machine_->deleting && !first_mismatch().empty();
  }
  // Whether the Machine counts towards updatedReplicas or, under v1beta2, upToDateReplicas.
  [[nodiscard]] bool is_updated() const;
  [[nodiscard]] bool is_ready() const;
  // Whether the Machine is running, but has no conditions that could say whether it is ready.
  [[nodiscard]] bool lacks_conditions() const;
  [[nodiscard]] bool is_available() const;
  // Returns the types of the component health conditions that are not True.
  [[nodiscard]] std::vector<std::string_view> unhealthy_components() const;
  // Returns when the Machine becomes outdated because of `rolloutAfter` or the expiry of its
  // certificates.
  [[nodiscard]] std::optional<Time> outdated_at() const;

 private:
  [[nodiscard]] bool uses_v1beta2_conditions() const;
  [[nodiscard]] bool is_true(std::string_view type) const;

  const ControlPlane::Data* data_;
  const std::string* name_;
  const ClusterMachine::Summary* machine_;
};

// Returns the Machines that belong to the control plane's cluster, oldest first.
[[nodiscard]] std::vector<Member> members_of(const ControlPlane::Data& data);

}  // namespace recount::control_plane
