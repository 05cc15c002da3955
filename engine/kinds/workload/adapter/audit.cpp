// Compares a workload's report with itself, and with the level beneath it.
#include <algorithm>
#include <ranges>

#include <fmt/format.h>

#include <recount/kinds/deployment.hpp>
#include <recount/kinds/stateful_set.hpp>

#include "engine/kinds/workload/adapter/judgement.hpp"

namespace recount::workload {
namespace {

using namespace incident;

constexpr std::chrono::seconds tolerance(60);
constexpr std::size_t most_named = 5;

bool is_of_older_spec(const Subject& owner, const Status& derived) {
  return derived.generation && owner.reported().generation != derived.generation;
}

void check_own_counts(Review& review) {
  review.check_bounds({"readyReplicas", "availableReplicas", "updatedReplicas", "currentReplicas",
                       "fullyLabeledReplicas"});
  const Replicas ready = review.subject().reported().count("readyReplicas").value_or(0);
  const Replicas available = review.subject().reported().count("availableReplicas").value_or(0);
  review.compare("availableReplicas (ready)", available <= ready, [&]() -> Discrepancy {
    return {available, ready,
            fmt::format("It cannot be more than the {} readyReplicas of the same report.", ready)};
  });
}

// Those that are not ready come first, as they are most likely the difference.
Discrepancy by_pods(const Subject& owner, Replicas reported, Replicas derived) {
  Discrepancy found{reported, derived, "", tolerance};
  found.witnesses = owner.children();
  const auto ready = std::ranges::stable_partition(found.witnesses, [](const Subject& pod) {
    const Pod::Data* data = pod.data<Pod>();
    return data == nullptr || data->deleting || !data->ready || data->ready->status != Truth::yes;
  });
  std::vector<std::string> states;
  for (const Subject& pod : found.witnesses | std::views::take(most_named))
    states.push_back(
        fmt::format("{} is {}", pod.name().name, fmt::join(pod.derived().states, ",")));
  found.explanation =
      states.empty()
          ? "It has no Pods."
          : fmt::format("Pod {}{}.", fmt::join(states, "; "),
                        found.witnesses.size() > most_named
                            ? fmt::format("; of all {}, {} are ready and not being deleted",
                                          found.witnesses.size(), ready.size())
                            : "");
  return found;
}

void audit_set(Review& review) {
  const Subject& set = review.subject();
  const Status derived = set.derived();
  const Status& reported = set.reported();
  if (reported.counts.empty()) return;
  check_own_counts(review);
  if (derived.health == Health::terminating || !review.sees_all("/Pod")) return;
  const StatefulSet::Data* stateful = set.data<StatefulSet>();
  for (const Count& count : derived.counts) {
    const std::optional<Replicas> claimed = reported.count(count.name);
    const bool may_lag = stateful != nullptr && count.name == "availableReplicas";
    // Before Kubernetes 1.22 it had no such count.
    if (!claimed || (may_lag && claimed == 0 && !set.exhibit()["status"][count.name])) continue;
    review.compare(count.name, claimed == count.value, [&] {
      Discrepancy found = by_pods(set, *claimed, count.value);
      found.is_suspended = is_of_older_spec(set, derived);
      // Its controller can take this long again to see that a Pod has become available.
      if (may_lag && claimed < count.value &&
          reported.count("readyReplicas") == derived.count("readyReplicas"))
        found.grace = stateful->spec.min_ready;
      return found;
    });
  }
}

void check_availability(Review& review, const Deployment::Spec& spec) {
  const Status& reported = review.subject().reported();
  const Condition* said = reported.condition("Available");
  if (said == nullptr) return;
  const Replicas available = reported.count("availableReplicas").value_or(0);
  const Replicas needed = spec.replicas - spec.allowance();
  const Truth implied = truth(available >= needed);
  review.compare("Available", said->status == implied, [&]() -> Discrepancy {
    return {value_of(said), std::string(name_of(implied)),
            fmt::format("The same report has {} available, and the strategy needs {}.", available,
                        needed)};
  });
}

// By what its ReplicaSets report, so that one stale ReplicaSet is one finding.
std::vector<Count> sums_of(const std::vector<Subject>& sets, const std::string& new_set) {
  const auto sum = [&](std::string_view name, bool of_new_only = false) {
    Replicas total = 0;
    for (const Subject& set : sets) {
      if (!of_new_only || set.name().name == new_set)
        total += std::clamp<Replicas>(set.reported().count(name).value_or(0), 0, INT32_MAX);
    }
    return total;
  };
  Replicas wanted = 0;
  for (const Subject& set : sets) wanted += set.data<ReplicaSet>()->spec.replicas;
  return {{"replicas", sum("replicas")},
          {"updatedReplicas", sum("replicas", true)},
          {"readyReplicas", sum("readyReplicas")},
          {"availableReplicas", sum("availableReplicas")},
          {"unavailableReplicas", std::max<Replicas>(0, wanted - sum("availableReplicas"))}};
}

std::string reports_of(const std::vector<Subject>& sets, const std::string& new_set) {
  std::vector<std::string> reports;
  for (const Subject& set : sets) {
    const auto count = [&](const char* name) { return set.reported().count(name).value_or(0); };
    reports.push_back(fmt::format("{}{} wants {} and reports {} Pods, {} ready and {} available",
                                  set.name().name, set.name().name == new_set ? " (new)" : "",
                                  set.data<ReplicaSet>()->spec.replicas, count("replicas"),
                                  count("readyReplicas"), count("availableReplicas")));
  }
  return sets.empty() ? "It has no ReplicaSet in use."
                      : fmt::format("ReplicaSet {}.", fmt::join(reports, "; "));
}

void audit_deployment(Review& review) {
  const Subject& deployment = review.subject();
  if (deployment.reported().counts.empty()) return;
  const Deployment::Data& data = *deployment.data<Deployment>();
  const Status derived = deployment.derived();
  const bool is_suspended = is_of_older_spec(deployment, derived);
  check_own_counts(review);
  if (!is_suspended) check_availability(review, data.spec);
  if (data.deleting || !review.sees_all(ReplicaSet::kind)) return;
  std::vector<Subject> sets = deployment.children();
  std::erase_if(sets, [&](const Subject& child) {
    const ReplicaSet::Data* set = child.data<ReplicaSet>();
    return set == nullptr || !data.spec.selector.matches(set->labels) ||
           (set->spec.replicas == 0 && child.reported().count("replicas").value_or(0) == 0);
  });
  const capture::Inventory& inventory = deployment.scene().evidence().inventory();
  const std::string& space = deployment.name().space;
  const bool has_pods = inventory.holds("", "Pod", space) || inventory.is_whole("", "Pod", space);
  for (const Count& sum : sums_of(sets, data.new_set)) {
    const Replicas claimed = deployment.reported().count(sum.name).value_or(0);
    const bool is_true_of_pods = has_pods && derived.count(sum.name) == claimed;
    review.compare(sum.name, claimed == sum.value || is_true_of_pods, [&] {
      Discrepancy found{claimed, sum.value, reports_of(sets, data.new_set), tolerance};
      found.is_suspended = is_suspended;
      found.witnesses = sets;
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
