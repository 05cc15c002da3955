// The rules of `recount audit` for workloads. They check that the reported status of a workload is
// consistent in itself, and that it agrees with the workload's direct children.
#include <algorithm>
#include <ranges>

#include <fmt/format.h>

#include <recount/kinds/deployment.hpp>
#include <recount/kinds/stateful_set.hpp>

#include "engine/kinds/workload/adapter/analysis.hpp"
#include "engine/kinds/workload/adapter/pod_count_audit.hpp"
#include "engine/kinds/workload/adapter/terminating_count.hpp"
#include "engine/kinds/workload/machine/unknown_count.hpp"

namespace recount::workload {
namespace {

using namespace incident;

constexpr std::chrono::seconds tolerance(60);
constexpr std::size_t max_pods_listed = 5;

void check_own_counts(Comparison& comparison) {
  comparison.check_bounds({"readyReplicas", "availableReplicas", "updatedReplicas",
                           "currentReplicas", "fullyLabeledReplicas"});
  comparison.check_available_are_ready();
}

// Describes a count that disagrees with the Pods. Pods that are not ready are listed first, because
// they are the most likely cause of the difference.
Discrepancy count_discrepancy(const ResourceView& owner, Replicas reported, Replicas derived) {
  Discrepancy discrepancy{reported, derived, "", tolerance};
  discrepancy.related_resources = owner.children();
  const auto ready =
      std::ranges::stable_partition(discrepancy.related_resources, [](const ResourceView& pod) {
        const Pod::Data* data = pod.data<Pod>();
        return data == nullptr || data->deleting || !data->ready ||
               data->ready->status != Truth::yes;
      });
  std::vector<std::string> states;
  for (const ResourceView& pod : discrepancy.related_resources | std::views::take(max_pods_listed))
    states.push_back(
        fmt::format("{} is {}", pod.name().name, fmt::join(pod.derived().states, ",")));
  discrepancy.explanation =
      states.empty()
          ? "It has no Pods."
          : fmt::format("Pod {}{}.", fmt::join(states, "; "),
                        discrepancy.related_resources.size() > max_pods_listed
                            ? fmt::format("; of all {}, {} are ready and not being deleted",
                                          discrepancy.related_resources.size(), ready.size())
                            : "");
  return discrepancy;
}

// Audits a ReplicaSet or a StatefulSet.
void audit_pod_owner(Comparison& comparison) {
  const ResourceView& set = comparison.resource();
  Status derived = set.derived();
  add_terminating_count(set, derived);
  const Status& reported = set.reported();
  if (reported.counts.empty()) return;
  check_own_counts(comparison);
  if (derived.health == Health::terminating) return;
  const bool has_pods = comparison.check_children_captured("/Pod");
  const bool is_suspended = !comparison.check_report_is_current(derived.generation);
  if (!has_pods) return;
  if (derived.counts.empty()) {
    comparison.skip_reason = "the capture does not show the state of all their Pods";
    return;
  }
  const StatefulSet::Data* stateful = set.data<StatefulSet>();
  for (const Count& count : derived.counts) {
    const std::optional<Replicas> reported_count = reported.count(count.name);
    const bool may_lag = stateful != nullptr && count.name == "availableReplicas";
    // Before Kubernetes 1.22, a StatefulSet had no availableReplicas.
    if (!reported_count ||
        (may_lag && reported_count == 0 && !set.raw_object()["status"][count.name]))
      continue;
    comparison.compare(count.name, reported_count == count.value, [&] {
      Discrepancy discrepancy = count_discrepancy(set, *reported_count, count.value);
      discrepancy.is_suspended = is_suspended;
      // The StatefulSet controller can take another minReadySeconds to notice that a Pod has become
      // available.
      if (may_lag && reported_count < count.value &&
          reported.count("readyReplicas") == derived.count("readyReplicas"))
        discrepancy.extra_tolerance = stateful->spec.min_ready;
      return discrepancy;
    });
  }
}

void check_availability(Comparison& comparison, const Deployment::Spec& spec) {
  const Status& reported = comparison.resource().reported();
  const Condition* condition = reported.condition("Available");
  if (condition == nullptr || !is_known(spec.replicas)) return;
  const Replicas available = reported.count("availableReplicas").value_or(0);
  const Replicas needed = spec.replicas - spec.allowance();
  const Truth implied = truth(available >= needed);
  comparison.compare("Available", condition->status == implied, [&]() -> Discrepancy {
    return {condition_value(condition), std::string(name_of(implied)),
            fmt::format("The same report has {} available, and the strategy needs {}.", available,
                        needed)};
  });
}

// Sums the counts that the ReplicaSets report, not their derived counts. A stale ReplicaSet then
// causes one finding, and not a second one for its Deployment.
std::vector<Count> sum_reported_counts(const std::vector<ResourceView>& sets,
                                       const std::string& new_set) {
  const auto sum = [&](std::string_view name, bool new_set_only = false) {
    Replicas total = 0;
    for (const ResourceView& set : sets) {
      if (!new_set_only || set.name().name == new_set)
        total += std::clamp<Replicas>(set.reported().count(name).value_or(0), 0, INT32_MAX);
    }
    return total;
  };
  Replicas desired = 0;
  for (const ResourceView& set : sets) desired += set.data<ReplicaSet>()->spec.replicas;
  std::vector<Count> sums{{"replicas", sum("replicas")},
                          {"updatedReplicas", sum("replicas", true)},
                          {"readyReplicas", sum("readyReplicas")},
                          {"availableReplicas", sum("availableReplicas")}};
  if (is_known(desired))
    sums.push_back(
        {"unavailableReplicas", std::max<Replicas>(0, desired - sum("availableReplicas"))});
  const auto reports_terminating = [](const ResourceView& set) {
    return set.reported().counts.empty() || set.reported().count("terminatingReplicas");
  };
  if (std::ranges::all_of(sets, reports_terminating))
    sums.push_back({"terminatingReplicas", sum("terminatingReplicas")});
  return sums;
}

std::string describe_reported_counts(const std::vector<ResourceView>& sets,
                                     const std::string& new_set) {
  std::vector<std::string> reports;
  for (const ResourceView& set : sets) {
    const auto count = [&](const char* name) { return set.reported().count(name).value_or(0); };
    const Replicas desired = set.data<ReplicaSet>()->spec.replicas;
    reports.push_back(fmt::format("{}{} wants {} and reports {} Pods, {} ready and {} available",
                                  set.name().name, set.name().name == new_set ? " (new)" : "",
                                  is_known(desired) ? std::to_string(desired) : "an unknown number",
                                  count("replicas"), count("readyReplicas"),
                                  count("availableReplicas")));
    if (const Replicas terminating = count("terminatingReplicas"); terminating != 0)
      reports.back() += fmt::format(", and {} terminating", terminating);
  }
  return sets.empty() ? "It has no ReplicaSet in use."
                      : fmt::format("ReplicaSet {}.", fmt::join(reports, "; "));
}

void audit_deployment(Comparison& comparison) {
  const ResourceView& deployment = comparison.resource();
  if (deployment.reported().counts.empty()) return;
  const Deployment::Data& data = *deployment.data<Deployment>();
  Status derived = deployment.derived();
  add_terminating_count(deployment, derived);
  const bool has_sets = !data.deleting && comparison.check_children_captured(ReplicaSet::kind);
  const bool is_suspended = !comparison.check_report_is_current(derived.generation);
  check_own_counts(comparison);
  if (!is_suspended) check_availability(comparison, data.spec);
  if (!has_sets) return;
  std::vector<ResourceView> sets = deployment.children();
  std::erase_if(sets, [&](const ResourceView& child) {
    const ReplicaSet::Data* set = child.data<ReplicaSet>();
    return set == nullptr || !data.spec.selector.matches(set->labels) ||
           (set->spec.replicas == 0 && child.reported().count("replicas").value_or(0) == 0 &&
            child.reported().count("terminatingReplicas").value_or(0) == 0);
  });
  const auto has_unreadable_counts = [](const ResourceView& set) {
    return set.reported().counts.empty() && set.reported() != Status();
  };
  if (std::ranges::any_of(sets, has_unreadable_counts)) {
    comparison.skip_reason = "a count in the status of a ReplicaSet is not a whole number";
    return;
  }
  const capture::Inventory& inventory = deployment.cluster().archive().inventory();
  const std::string& space = deployment.name().space;
  const bool has_pods =
      inventory.has_objects("", "Pod", space) || inventory.is_fully_listed("", "Pod", space);
  for (const Count& sum : sum_reported_counts(sets, data.new_set)) {
    if (!deployment.reported().count(sum.name)) continue;
    const Replicas reported_count = deployment.reported().count(sum.name).value_or(0);
    const bool matches_pods = has_pods && derived.count(sum.name) == reported_count;
    comparison.compare(sum.name, reported_count == sum.value || matches_pods, [&] {
      Discrepancy discrepancy{reported_count, sum.value,
                              describe_reported_counts(sets, data.new_set), tolerance};
      discrepancy.is_suspended = is_suspended;
      discrepancy.related_resources = sets;
      return discrepancy;
    });
  }
}

}  // namespace

std::vector<Auditor> auditors() {
  return {{{&ReplicaSet::definition}, audit_pod_owner},
          {{&StatefulSet::definition}, audit_pod_owner},
          {{&Deployment::definition}, audit_deployment},
          {{.kind = "apps/DaemonSet"}, audit_daemon_set},
          {{.kind = "batch/Job"}, audit_job}};
}

}  // namespace recount::workload
