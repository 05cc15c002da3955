#pragma once

// Pure functions that tell a controller of the workload kinds what to do next. A host carries out
// the returned step, sends the resulting events, and calls `next_step` again.

#include <optional>
#include <string>
#include <vector>

#include <recount/handle.hpp>
#include <recount/kinds/deployment.hpp>
#include <recount/kinds/stateful_set.hpp>

namespace recount::workload {

// A child's name and summary. The functions below expect members in order of creation.
template <class Kind>
struct Member {
  std::string name;
  typename Kind::Summary summary;
};

// Converts the result of `Handle::children` to the input of `next_step`.
template <class Kind>
[[nodiscard]] std::vector<Member<Kind>> members(const std::vector<View<Kind>>& children) {
  std::vector<Member<Kind>> all;
  all.reserve(children.size());
  for (const View<Kind>& child : children) all.push_back({child.name.name, child.summary});
  return all;
}

// What a Deployment's controller should do next.
struct RolloutStep {
  struct Resize {
    std::string set;
    Replicas replicas = 0;

    bool operator==(const Resize&) const = default;
  };

  // If set, create a ReplicaSet of this size with the current pod template.
  std::optional<Replicas> create;
  std::vector<Resize> resizes;
  // What the rollout is waiting for, if there is nothing to do and the rollout has not finished.
  std::string waiting_for;
};

// Following the step never raises the total size of the ReplicaSets above `replicas` plus the
// surge. Unlike Kubernetes, this function does not spread a change of `replicas` during a rollout
// proportionally over the ReplicaSets.
[[nodiscard]] RolloutStep next_step(const Deployment::Data& deployment,
                                    const std::vector<Member<ReplicaSet>>& sets);

// What a ReplicaSet's controller should do next.
struct ScalingStep {
  Replicas create = 0;
  std::vector<std::string> remove;  // Pods to delete: unready Pods first, and then the newest
};

[[nodiscard]] ScalingStep next_step(const ReplicaSet::Data& set,
                                    const std::vector<Member<Pod>>& pods);

// What a StatefulSet's controller should do next.
struct OrdinalStep {
  struct Creation {
    std::string pod;
    std::string revision;

    bool operator==(const Creation&) const = default;
  };

  std::vector<Creation> create;
  std::vector<std::string> remove;
  // The name of a Pod, if there is nothing to do until that Pod is available or gone.
  std::string waiting_for;
};

[[nodiscard]] OrdinalStep next_step(std::string_view name, const StatefulSet::Data& set,
                                    const std::vector<Member<Pod>>& pods, Time now);

}  // namespace recount::workload
