// Compares a workload's report with itself, and with the level beneath it.
#include <algorithm>
#include <ranges>

#include <fmt/format.h>

#include <recount/kinds/deployment.hpp>
#include <recount/kinds/stateful_set.hpp>

#include "engine/kinds/workload/adapter/analysis.hpp"

namespace recount::workload {
namespace {

using namespace incident;

constexpr std::chrono::seconds tolerance(60);
constexpr std::size_t most_named = 5;

bool is_of_older_spec(const ResourceView& owner, const Status& derived) {
  return derived.generation && owner.reported().generation != derived.generation;
}

void check_own_counts(Comparison& comparison) {
  comparison.check_bounds({"readyReplicas", "availableReplicas", "updatedReplicas",
                           "currentReplicas", "fullyLabeledReplicas"});
  const Replicas ready = comparison.resource().reported().count("readyReplicas").value_or(0);
  const Replicas available =
      comparison.resource().reported().count("availableReplicas").value_or(0);
  comparison.compare("availableReplicas (ready)", available <= ready, [&]() -> Discrepancy {
    return {available, ready,
            fmt::format("It cannot be more than the {} readyReplicas of the same report.", ready)};
  });
}

// Those that are not ready come first, as they are most likely the difference.
Discrepancy by_pods(const ResourceView& owner, Replicas reported, Replicas derived) {
  Discrepancy found{reported, derived, "", tolerance};
  found.related_resources = owner.children();
  const auto ready =
      std::ranges::stable_partition(found.related_resources, [](const ResourceView& pod) {
        const Pod::Data* data = pod.data<Pod>();
        return data == nullptr || data->deleting || !data->ready ||
               data->ready->status != Truth::yes;
      });
  std::vector<std::string> states;
  for (const ResourceView& pod : found.related_resources | std::views::take(most_named))
    states.push_back(
        fmt::format("{} is {}", pod.name().name, fmt::join(pod.derived().states, ",")));
  found.explanation =
      states.empty()
          ? "It has no Pods."
          : fmt::format("Pod {}{}.", fmt::join(states, "; "),
                        found.related_resources.size() > most_named
                            ? fmt::format("; of all {}, {} are ready and not being deleted",
                                          found.related_resources.size(), ready.size())
                            : "");
  return found;
}

void audit_set(Comparison& comparison) {
  const ResourceView& set = comparison.resource();
  const Status derived = set.derived();
  const Status& reported = set.reported();
  if (reported.counts.empty()) return;
  check_own_counts(comparison);
  if (derived.health == Health::terminating || !comparison.check_children_captured("/Pod")) return;
  const StatefulSet::Data* stateful = set.data<StatefulSet>();
  for (const Count& count : derived.counts) {
    const std::optional<Replicas> claimed = reported.count(count.name);
    const bool may_lag = stateful != nullptr && count.name == "availableReplicas";
    // Before Kubernetes 1.22 it had no such count.
    if (!claimed || (may_lag && claimed == 0 && !set.raw_object()["status"][count.name])) continue;
    comparison.compare(count.name, claimed == count.value, [&] {
      Discrepancy found = by_pods(set, *claimed, count.value);
      found.is_suspended = is_of_older_spec(set, derived);
      // Its controller can take this long again to see that a Pod has become available.
      if (may_lag && claimed < count.value &&
          reported.count("readyReplicas") == derived.count("readyReplicas"))
        found.extra_tolerance = stateful->spec.min_ready;
      return found;
    });
  }
}

void check_availability(Comparison& comparison, const Deployment::Spec& spec) {
  const Status& reported = comparison.resource().reported();
  const Condition* said = reported.condition("Available");
  if (said == nullptr) return;
  const Replicas available = reported.count("availableReplicas").value_or(0);
  const Replicas needed = spec.replicas - spec.allowance();
  const Truth implied = truth(available >= needed);
  comparison.compare("Available", said->status == implied, [&]() -> Discrepancy {
    return {condition_value(said), std::string(name_of(implied)),
            fmt::format("The same report has {} available, and the strategy needs {}.", available,
                        needed)};
  });
}

// By what its ReplicaSets report, so that one stale ReplicaSet is one finding.
std::vector<Count> sums_of(const std::vector<ResourceView>& sets, const std::string& new_set) {
  const auto sum = [&](std::string_view name, bool of_new_only = false) {
    Replicas total = 0;
    for (const ResourceView& set : sets) {
      if (!of_new_only || set.name().name == new_set)
        total += std::clamp<Replicas>(set.reported().count(name).value_or(0), 0, INT32_MAX);
    }
    return total;
  };
  Replicas wanted = 0;
  for (const ResourceView& set : sets) wanted += set.data<ReplicaSet>()->spec.replicas;
  return {{"replicas", sum("replicas")},
          {"updatedReplicas", sum("replicas", true)},
          {"readyReplicas", sum("readyReplicas")},
          {"availableReplicas", sum("availableReplicas")},
          {"unavailableReplicas", std::max<Replicas>(0, wanted - sum("availableReplicas"))}};
}

std::string reports_of(const std::vector<ResourceView>& sets, const std::string& new_set) {
  std::vector<std::string> reports;
  for (const ResourceView& set : sets) {
    const auto count = [&](const char* name) { return set.reported().count(name).value_or(0); };
    reports.push_back(fmt::format("{}{} wants {} and reports {} Pods, {} ready and {} available",
                                  set.name().name, set.name().name == new_set ? " (new)" : "",
                                  set.data<ReplicaSet>()->spec.replicas, count("replicas"),
                                  count("readyReplicas"), count("availableReplicas")));
  }
  return sets.empty() ? "It has no ReplicaSet in use."
                      : fmt::format("ReplicaSet {}.", fmt::join(reports, "; "));
}

void audit_deployment(Comparison& comparison) {
  const ResourceView& deployment = comparison.resource();
  if (deployment.reported().counts.empty()) return;
  const Deployment::Data& data = *deployment.data<Deployment>();
  const Status derived = deployment.derived();
  const bool is_suspended = is_of_older_spec(deployment, derived);
  check_own_counts(comparison);
  if (!is_suspended) check_availability(comparison, data.spec);
  if (data.deleting || !comparison.check_children_captured(ReplicaSet::kind)) return;
  std::vector<ResourceView> sets = deployment.children();
  std::erase_if(sets, [&](const ResourceView& child) {
    const ReplicaSet::Data* set = child.data<ReplicaSet>();
    return set == nullptr || !data.spec.selector.matches(set->labels) ||
           (set->spec.replicas == 0 && child.reported().count("replicas").value_or(0) == 0);
  });
  const capture::Inventory& inventory = deployment.cluster().archive().inventory();
  const std::string& space = deployment.name().space;
  const bool has_pods =
      inventory.has_objects("", "Pod", space) || inventory.is_fully_listed("", "Pod", space);
  for (const Count& sum : sums_of(sets, data.new_set)) {
    const Replicas claimed = deployment.reported().count(sum.name).value_or(0);
    const bool is_true_of_pods = has_pods && derived.count(sum.name) == claimed;
    comparison.compare(sum.name, claimed == sum.value || is_true_of_pods, [&] {
      Discrepancy found{claimed, sum.value, reports_of(sets, data.new_set), tolerance};
      found.is_suspended = is_suspended;
      found.related_resources = sets;
      return found;
    });
  }
}

}  // namespace

std::vector<Auditor> auditors() {
  return {{{&ReplicaSet::definition}, audit_set},
          {{&StatefulSet::definition}, audit_set},
          {{&Deployment::definition}, audit_deployment}};
}

}  // namespace recount::workload
