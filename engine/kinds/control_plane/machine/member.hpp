#pragma once

// How a control plane judges one of its Machines.

#include <recount/kinds/control_plane.hpp>

namespace recount::control_plane {

class Member {
 public:
  Member(const ControlPlane::Data& data, const std::string& name,
         const ClusterMachine::Summary& machine)
      : data_(&data), name_(&name), machine_(&machine) {}

  [[nodiscard]] const std::string& name() const { return *name_; }
  const ClusterMachine::Summary* operator->() const { return machine_; }

  [[nodiscard]] bool has_desired_version() const;
  // The first thing that keeps it from matching the spec, or "".
  [[nodiscard]] std::string_view first_mismatch() const;
  [[nodiscard]] bool needs_rollout() const {
    return !machine_->deleting && !first_mismatch().empty();
  }
  // Whether it is in updatedReplicas or, under v1beta2, upToDateReplicas.
  [[nodiscard]] bool is_updated() const;
  [[nodiscard]] bool is_ready() const;
  [[nodiscard]] bool is_available() const;
  // The conditions of its components that are not True.
  [[nodiscard]] std::vector<std::string_view> unhealthy_components() const;
  // When time alone outdates it.
  [[nodiscard]] std::optional<Time> outdated_at() const;

 private:
  [[nodiscard]] bool uses_v1beta2_conditions() const;
  [[nodiscard]] bool is_true(std::string_view type) const;

  const ControlPlane::Data* data_;
  const std::string* name_;
  const ClusterMachine::Summary* machine_;
};

// The Machines that count, oldest first.
[[nodiscard]] std::vector<Member> members_of(const ControlPlane::Data& data);

}  // namespace recount::control_plane
