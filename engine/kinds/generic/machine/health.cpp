#include "engine/kinds/generic/machine/health.hpp"

#include <algorithm>

#include <fmt/core.h>

namespace recount::generic {
namespace {

using ReportedCondition = Object::ReportedCondition;
using Observed = Object::Observed;
using detail::HealthResult;

const ReportedCondition* find(const Observed& object, std::string_view type) {
  const auto found = std::ranges::find(object.conditions, type, &ReportedCondition::type);
  return found != object.conditions.end() ? &*found : nullptr;
}

const ReportedCondition* find(const Observed& object, std::string_view type, Truth status) {
  const ReportedCondition* found = find(object, type);
  return found != nullptr && found->status == status ? found : nullptr;
}

HealthResult because(Health health, const ReportedCondition& claim) {
  return {health, claim.reason, claim.message};
}

HealthResult malformed(const std::string& field) {
  return {Health::unknown, "Malformed", field + " has the wrong type."};
}

// The tests that kstatus makes of every kind.
std::optional<HealthResult> by_convention(const Observed& object) {
  if (object.deleting) return HealthResult{Health::terminating};
  if (!object.bad_generation.empty()) return malformed(object.bad_generation);
  if (object.generation && object.observed_generation &&
      object.generation != object.observed_generation) {
    return HealthResult{Health::in_progress, "LatestGenerationNotObserved",
                        fmt::format("The generation is {}, and the status describes {}.",
                                    *object.generation, *object.observed_generation)};
  }
  if (!object.bad_condition.empty()) return malformed(object.bad_condition);
  for (const ReportedCondition& claim : object.conditions) {
    if (claim.status != Truth::yes) continue;
    if (claim.type == "Reconciling") return because(Health::in_progress, claim);
    if (claim.type == "Stalled") return because(Health::failed, claim);
  }
  return std::nullopt;
}

std::optional<HealthResult> by_failure(const Name& name, const Observed& object) {
  const ReportedCondition* unready = find(object, "Ready", Truth::no);
  const ReportedCondition* cause = find(object, "Failed", Truth::yes);
  if (cause == nullptr && unready != nullptr && unready->severity == "Error") cause = unready;
  // Crossplane's Synced is also False while it is paused, which is no failure.
  const ReportedCondition* unsynced = find(object, "Synced", Truth::no);
  if (cause == nullptr && unsynced != nullptr && unsynced->reason != "ReconcilePaused")
    cause = unsynced;
  if (cause == nullptr && name.group == "pkg.crossplane.io")
    cause = find(object, "Healthy", Truth::no);
  if (cause != nullptr) return because(Health::failed, *cause);
  if (object.phase != "Failed") return std::nullopt;
  return unready != nullptr ? because(Health::failed, *unready)
                            : HealthResult{Health::failed, "Failed"};
}

std::optional<HealthResult> by_kind(const Name& name, const Observed& object) {
  const std::string& phase = object.phase;
  if (name.group.ends_with("cluster.x-k8s.io") &&
      (phase == "Pending" || phase == "Provisioning" || phase == "ScalingUp" ||
       phase == "ScalingDown")) {
    return HealthResult{Health::in_progress, phase};
  }
  if (name.group == "batch" && name.kind == "Job") {
    const ReportedCondition* complete = find(object, "Complete", Truth::yes);
    return complete != nullptr ? because(Health::current, *complete)
                               : HealthResult{Health::in_progress, "NotComplete"};
  }
  if (!object.daemons) return std::nullopt;
  const auto [wanted, updated, available] = *object.daemons;
  if (updated >= wanted && available >= wanted) return HealthResult{Health::current};
  return HealthResult{
      Health::in_progress, "PodsOutstanding",
      fmt::format("Of {} Pods, {} are updated and {} available.", wanted, updated, available)};
}

}  // namespace

HealthResult verdict_on(const Name& name, const Observed& object) {
  if (auto verdict = by_convention(object)) return *verdict;
  if (auto verdict = by_failure(name, object)) return *verdict;
  if (auto verdict = by_kind(name, object)) return *verdict;
  if (const ReportedCondition* ready = find(object, "Ready")) {
    return because(ready->status == Truth::yes ? Health::current : Health::in_progress, *ready);
  }
  return {Health::current, "NoEvidence", "It has no condition that says whether it is ready."};
}

}  // namespace recount::generic
