// The rules of `recount why` for a Node's own health.
#include <algorithm>

#include "engine/kinds/observed/adapter/diagnosers.hpp"

namespace recount::observed {

using namespace std::chrono_literals;
using namespace incident;

void diagnose_node(const ResourceView& node, Diagnosis& diagnosis) {
  const Status& reported = node.reported();
  if (const Condition* ready = reported.condition("Ready"); ready && ready->status != Truth::yes) {
    const RawObject raw = node.raw_object();
    // NotReady is expected for a while if the Node is cordoned for a restart, or has only just
    // joined the cluster.
    const std::optional<Time> created = creation_time(raw);
    const bool is_expected =
        raw["spec"]["unschedulable"].is_true() ||
        (created && ready->last_transition && *ready->last_transition < *created + 1min);
    // A log that leaves out the kubelet's writes still shows when these taints are removed.
    diagnosis.is_final =
        std::ranges::any_of(raw["spec"]["taints"].items(), [](capture::Json taint) {
          return taint["key"].text() == "node.kubernetes.io/unreachable" ||
                 taint["key"].text() == "node.kubernetes.io/not-ready";
        });
    return diagnosis.problems.push_back(
        {.reason = "NotReady",
         .message = ready->reason + (ready->reason.empty() ? "" : ": ") + ready->message,
         .since = ready->last_transition,
         .rank = Rank::infrastructure,
         .grace_period = is_expected ? 15min : 0min});
  }
  const ObservedHealth health = node.observed_health();
  if (health.health == Health::failed) {
    diagnosis.problems.push_back({.reason = health.reason,
                                  .message = health.message,
                                  .since = health.since,
                                  .rank = Rank::infrastructure,
                                  .is_root_cause = true,
                                  .remarks = health.remarks});
  } else if (health.health == Health::unknown && !node.may_be_stale()) {
    diagnosis.cannot_judge("it does not report whether it is ready");
  }
  diagnose_drain(node, diagnosis);
}

}  // namespace recount::observed
