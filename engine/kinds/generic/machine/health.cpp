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

HealthResult from_condition(Health health, const ReportedCondition& condition) {
  return {health, condition.reason, condition.message};
}

HealthResult malformed(const std::string& field) {
  return {Health::unknown, "Malformed", field + " has the wrong type."};
}

// The checks that the kstatus library applies to every kind.
std::optional<HealthResult> check_standard_fields(const Observed& object) {
  if (object.deleting) return HealthResult{Health::terminating};
  if (!object.bad_generation.empty()) return malformed(object.bad_generation);
  if (object.generation && object.observed_generation &&
      object.generation != object.observed_generation) {
    return HealthResult{Health::in_progress, "LatestGenerationNotObserved",
                        fmt::format("The generation is {}, and the status describes {}.",
                                    *object.generation, *object.observed_generation)};
  }
  if (!object.bad_condition.empty()) return malformed(object.bad_condition);
  for (const ReportedCondition& condition : object.conditions) {
    if (condition.status != Truth::yes) continue;
    if (condition.type == "Reconciling") return from_condition(Health::in_progress, condition);
    if (condition.type == "Stalled") return from_condition(Health::failed, condition);
  }
  return std::nullopt;
}

std::optional<HealthResult> check_failures(const Name& name, const Observed& object) {
  const ReportedCondition* unready = find(object, "Ready", Truth::no);
  const ReportedCondition* cause = find(object, "Failed", Truth::yes);
  if (cause == nullptr && unready != nullptr && unready->severity == "Error") cause = unready;
  // Crossplane also sets Synced to False while a resource is paused, which is not a failure.
  const ReportedCondition* unsynced = find(object, "Synced", Truth::no);
  if (cause == nullptr && unsynced != nullptr && unsynced->reason != "ReconcilePaused")
    cause = unsynced;
  if (cause == nullptr && name.group == "pkg.crossplane.io")
    cause = find(object, "Healthy", Truth::no);
  if (cause != nullptr) return from_condition(Health::failed, *cause);
  if (object.phase != "Failed") return std::nullopt;
  return unready != nullptr ? from_condition(Health::failed, *unready)
                            : HealthResult{Health::failed, "Failed"};
}

// The special rules for Cluster API objects, Jobs and DaemonSets.
std::optional<HealthResult> check_kind_rules(const Name& name, const Observed& object) {
  const std::string& phase = object.phase;
  if (name.group.ends_with("cluster.x-k8s.io") &&
      (phase == "Pending" || phase == "Provisioning" || phase == "ScalingUp" ||
       phase == "ScalingDown")) {
    return HealthResult{Health::in_progress, phase};
  }
  if (name.group == "batch" && name.kind == "Job") {
    const ReportedCondition* complete = find(object, "Complete", Truth::yes);
    return complete != nullptr ? from_condition(Health::current, *complete)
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

HealthResult assess_health(const Name& name, const Observed& object) {
  if (auto result = check_standard_fields(object)) return *result;
  if (auto result = check_failures(name, object)) return *result;
  if (auto result = check_kind_rules(name, object)) return *result;
  if (const ReportedCondition* ready = find(object, "Ready")) {
    return from_condition(ready->status == Truth::yes ? Health::current : Health::in_progress,
                          *ready);
  }
  return {Health::current, "NoEvidence", "It has no condition that says whether it is ready."};
}

}  // namespace recount::generic
