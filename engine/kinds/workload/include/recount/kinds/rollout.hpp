#pragma once

// What a controller of the workload kinds should do next. These are pure functions: a host does
// what they say, sends what it did, and asks again.

#include <optional>
#include <string>
#include <vector>

#include <recount/handle.hpp>
#include <recount/kinds/deployment.hpp>
#include <recount/kinds/stateful_set.hpp>

namespace recount::workload {

// A child, as its parent sees it. A list of them is in order of creation.
template <class Kind>
struct Member {
  std::string name;
  typename Kind::Summary summary;
};

template <class Kind>
[[nodiscard]] std::vector<Member<Kind>> members(const std::vector<View<Kind>>& children) {
  std::vector<Member<Kind>> all;
  all.reserve(children.size());
  for (const View<Kind>& child : children) all.push_back({child.name.name, child.summary});
  return all;
}

struct RolloutStep {
  struct Resize {
    std::string set;
    Replicas replicas = 0;

    bool operator==(const Resize&) const = default;
  };

  std::optional<Replicas> create;  // a ReplicaSet with the present template, of this size
  std::vector<Resize> resizes;
  std::string waiting_for;  // if there is nothing to do, and yet the rollout has not finished
};

// Following it never takes the sizes' sum above `replicas` and the surge. A change of `replicas` in
// mid-rollout is not shared out among the ReplicaSets, as Kubernetes would.
[[nodiscard]] RolloutStep next_step(const Deployment::Data& deployment,
                                    const std::vector<Member<ReplicaSet>>& sets);

struct ScalingStep {
  Replicas create = 0;
  std::vector<std::string> remove;  // the unready ones first, and then the newest
};

[[nodiscard]] ScalingStep next_step(const ReplicaSet::Data& set,
                                    const std::vector<Member<Pod>>& pods);

struct OrdinalStep {
  struct Creation {
    std::string pod;
    std::string revision;

    bool operator==(const Creation&) const = default;
  };

  std::vector<Creation> create;
  std::vector<std::string> remove;
  std::string waiting_for;  // a Pod, if there is nothing to do until it is available or gone
};

[[nodiscard]] OrdinalStep next_step(std::string_view name, const StatefulSet::Data& set,
                                    const std::vector<Member<Pod>>& pods, Time now);

}  // namespace recount::workload
