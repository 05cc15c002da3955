#pragma once

// The data from which a Deployment's Progressing condition is derived.

#include <array>
#include <cstdint>
#include <optional>
#include <string>

#include <recount/kinds/workload.hpp>

namespace recount::workload::detail {

// The reason of the Progressing condition. The status of the condition follows from the reason.
enum class ProgressReason : std::uint8_t {
  absent,  // there is no Progressing condition
  paused,
  resumed,
  created,
  create_error,
  found,
  updated,
  available,
  timed_out,
};
constexpr auto names(ProgressReason /*unused*/) {
  return std::array{"",
                    "DeploymentPaused",
                    "DeploymentResumed",
                    "NewReplicaSetCreated",
                    "ReplicaSetCreateError",
                    "FoundNewReplicaSet",
                    "ReplicaSetUpdated",
                    "NewReplicaSetAvailable",
                    "ProgressDeadlineExceeded"};
}

struct ProgressCondition {
  ProgressReason reason{};
  std::string message;
  std::optional<Time> updated;  // lastUpdateTime, from which the progress deadline is measured
  std::optional<Time> since;    // lastTransitionTime, set only if the condition is inherited
  bool inherited = false;       // the condition was copied from the reported status

  RECOUNT_FIELDS(reason, message, updated, since, inherited)
  bool operator==(const ProgressCondition&) const = default;
};

// The two conditions that depend on earlier events. If the capture does not show those events, the
// conditions are copied from the reported status.
struct ReportedConditions {
  ProgressCondition progress;
  std::optional<Failure> failure;

  RECOUNT_FIELDS(progress, failure)
};

// The sums of the counts of a Deployment's ReplicaSets.
struct DeploymentCounts {
  Replicas size = 0;  // the number of Pods that the ReplicaSets ask for
  Replicas replicas = 0;
  Replicas updated = 0;
  Replicas ready = 0;
  Replicas available = 0;
  Replicas terminating = 0;

  RECOUNT_FIELDS(size, replicas, updated, ready, available, terminating)
  bool operator==(const DeploymentCounts&) const = default;
};

}  // namespace recount::workload::detail
