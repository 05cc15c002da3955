#pragma once

// The types and events that Pod, ReplicaSet, Deployment and StatefulSet share.
//
// An event field whose name starts with `reported_`, and the field `sight`, are filled in only when
// a capture is imported. Those fields are not public.

#include <array>
#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <recount/kind.hpp>
#include <recount/kinds/labels.hpp>

namespace recount::workload {

// Makes ReplicaSets and Deployments also report the count `terminatingReplicas`.
inline constexpr Profile terminating_replicas{
    .name = "terminating-replicas", .about = "counts terminatingReplicas, as from Kubernetes 1.35"};

using Replicas = std::int64_t;
// Identifies a pod template. Equal pod templates must have equal ids.
enum class TemplateId : std::uint32_t {};

// A Kubernetes label selector. An empty selector matches everything.
struct Selector {
  enum class Operator : std::uint8_t { in, not_in, exists, does_not_exist };
  friend constexpr auto names(Operator /*unused*/) {
    return std::array{"In", "NotIn", "Exists", "DoesNotExist"};
  }
  struct Requirement {
    std::string key;
    Operator test{};
    std::vector<std::string> values;

    RECOUNT_FIELDS(key, test, values)
    bool operator==(const Requirement&) const = default;
  };

  // `matchLabels` and `matchExpressions` in the Kubernetes API.
  Labels labels;
  std::vector<Requirement> requirements;

  [[nodiscard]] bool matches(const Labels& candidate) const;

  RECOUNT_FIELDS(labels, requirements)
  bool operator==(const Selector&) const = default;
};

// The contents of a ReplicaFailure condition. The condition is either True or absent, so no status
// is stored.
struct Failure {
  std::string reason;
  std::string message;
  std::optional<Time> since;
  // Whether the failure was copied from the reported status, because the capture does not show its
  // cause.
  bool inherited = false;

  RECOUNT_FIELDS(reason, message, since, inherited)
  bool operator==(const Failure&) const = default;
};

// The resource got a deletionTimestamp. No later event clears it.
struct DeletionStarted {
  static constexpr Tag tag{"DeletionStarted"};
};

// Changes only `spec.replicas`, as a write to the scale subresource does.
struct Scaled {
  static constexpr Tag tag{"Scaled"};
  static constexpr bool changes_spec = true;

  Replicas replicas = 0;

  RECOUNT_FIELDS(replicas)
};

// The API server refused to create a child.
struct CreateFailed {
  static constexpr Tag tag{"CreateFailed"};

  std::string error;

  RECOUNT_FIELDS(error)
};

// The API server refused to delete a child.
struct DeleteFailed {
  static constexpr Tag tag{"DeleteFailed"};

  std::string error;

  RECOUNT_FIELDS(error)
};

}  // namespace recount::workload
