// The rules of `recount audit` for Crossplane. They check that an object's reported conditions
// agree with each other, and with the conditions of its children.
#include <algorithm>
#include <array>

#include <fmt/format.h>

#include <recount/kinds/claim.hpp>

#include "engine/kinds/crossplane/adapter/analysis.hpp"

namespace recount::crossplane {
namespace {

using namespace incident;
using capture::Json;
using detail::ObservedFields;

constexpr std::chrono::minutes tolerance(5);

// A reason that Crossplane only ever writes together with one status.
struct KnownReason {
  std::string_view type;
  std::string_view reason;
  Truth status;
};
constexpr auto known_reasons = std::to_array<KnownReason>({
    {"Synced", "ReconcileSuccess", Truth::yes},
    {"Synced", "ReconcileError", Truth::no},
    {"Synced", "ReconcilePaused", Truth::no},
    {"Ready", "Available", Truth::yes},
    {"Ready", "Creating", Truth::no},
    {"Ready", "Deleting", Truth::no},
    {"Ready", "Unavailable", Truth::no},
    {"Ready", "Waiting", Truth::no},
    {"Responsive", "WatchCircuitClosed", Truth::yes},
    {"Responsive", "WatchCircuitOpen", Truth::no},
});

void check_reasons(Comparison& comparison) {
  for (const KnownReason& known : known_reasons) {
    const Condition* condition = comparison.resource().reported().condition(known.type);
    if (condition == nullptr || condition->reason != known.reason) continue;
    comparison.compare(condition->type + " (reason)", condition->status == known.status,
                       [&]() -> Discrepancy {
                         return {condition_value(condition), std::string(name_of(known.status)),
                                 fmt::format("Its reason is {}, which never goes with that status.",
                                             condition->reason)};
                       });
  }
}

void check_synced(Comparison& comparison, const ObservedFields& observed) {
  const Condition* synced = comparison.resource().reported().condition("Synced");
  if (synced == nullptr) return;
  // An annotation has no timestamp, so a dump cannot show how long the pause and the condition have
  // disagreed.
  comparison.compare(
      "Synced (pause)", observed.paused == (synced->reason == "ReconcilePaused"), [&] {
        return Discrepancy{.reported = synced->reason,
                           .derived = observed.paused ? "ReconcilePaused" : "not paused",
                           .explanation = observed.paused
                                              ? "Its annotation or its policies pause it."
                                              : "Neither an annotation nor its policies pause it.",
                           .tolerance = tolerance};
      });
  const Generation observed_generation = synced->observed_generation.value_or(0);
  comparison.compare("observedGeneration",
                     observed_generation == 0 || observed_generation >= observed.generation, [&] {
                       return Discrepancy{
                           .reported = observed_generation,
                           .derived = observed.generation.value_or(0),
                           .explanation = "The status is stale: Synced describes an older spec.",
                           .tolerance = tolerance,
                           .verdict_if_persistent = Verdict::note,
                           .verdict_if_recent = std::nullopt};
                     });
}

// Whether the object's controller is keeping its status up to date. If not, the status may rightly
// disagree with the children.
bool is_reconciling(const ResourceView& resource, const ObservedFields& observed) {
  return resource.reported().is_true("Synced") && !observed.paused && !observed.deleting &&
         condition_with_status(resource.reported(), "Responsive", Truth::no) == nullptr;
}

// Returns the latest transition time of the two Ready conditions and the parent's Synced condition.
// Returns nullopt if either Ready condition has no transition time.
std::optional<Time> latest_transition(const ResourceView& parent, const ResourceView& child) {
  const Condition* parent_ready = parent.reported().condition("Ready");
  const Condition* child_ready = child.reported().condition("Ready");
  if (!parent_ready || !child_ready || !parent_ready->last_transition ||
      !child_ready->last_transition)
    return std::nullopt;
  const Condition* synced = parent.reported().condition("Synced");
  return std::max({parent_ready->last_transition, child_ready->last_transition,
                   synced != nullptr ? synced->last_transition : std::nullopt});
}

std::string describe_readiness(const ResourceView& child) {
  const Condition* ready = child.reported().condition("Ready");
  if (ready == nullptr) return to_string(child.name()) + " has no Ready condition.";
  return fmt::format(
      "{} has Ready={}{}.", to_string(child.name()), name_of(ready->status),
      ready->last_transition ? " since " + format_time(*ready->last_transition) : "");
}

bool refers_to(const ResourceView& parent, const ResourceView& child) {
  const auto& references = common_of(parent)->references;
  return references &&
         std::ranges::count(*references, child.name(), &detail::ChildReference::name) > 0;
}

void check_claim(Comparison& comparison, const ObservedFields& observed) {
  const ResourceView& claim = comparison.resource();
  const Condition* ready = claim.reported().condition("Ready");
  if (ready == nullptr || (ready->reason != "Available" && ready->reason != "Waiting")) return;
  for (const ResourceView& composite : claim.children()) {
    const RawObject raw_referenced = composite.raw_object();
    const Json claim_ref = raw_referenced["spec"]["claimRef"];
    if (!is_reconciling(claim, observed) || !refers_to(claim, composite) ||
        composite.may_be_stale() || claim_ref["name"].text() != claim.name().name ||
        claim_ref["namespace"].text() != claim.name().space)
      continue;
    comparison.add_dependency(composite.name());
    const bool is_ready = composite.reported().is_true("Ready");
    comparison.compare("Ready", is_ready == (ready->status == Truth::yes), [&] {
      return Discrepancy{.reported = condition_value(ready),
                         .derived = std::string(name_of(truth(is_ready))),
                         .explanation = describe_readiness(composite),
                         .tolerance = tolerance,
                         .began = latest_transition(claim, composite),
                         .related_resources = {composite}};
    });
  }
}

// Whether the composition is known to judge each child only by its Ready condition. A pipeline or a
// custom readiness check can consider a child ready, whatever the child reports.
bool uses_default_readiness(const ResourceView& composite) {
  const RawObject raw = composite.raw_object();
  const auto revision =
      composite.cluster().find({"apiextensions.crossplane.io", "CompositionRevision", "",
                                raw["spec"]["compositionRevisionRef"]["name"].scalar()});
  if (!revision) return false;
  const RawObject raw_referenced = revision->raw_object();
  const Json spec = raw_referenced["spec"];
  const auto is_default_check = [](Json check) {
    return check["type"].text() == "MatchCondition" &&
           check["matchCondition"]["type"].text() == "Ready" &&
           check["matchCondition"]["status"].is_true();
  };
  return spec["mode"].text() != "Pipeline" && spec["resources"].is_array() &&
         std::ranges::all_of(spec["resources"].items(), [&](Json resource) {
           return std::ranges::all_of(resource["readinessChecks"].items(), is_default_check);
         });
}

void check_composite(Comparison& comparison, const ObservedFields& observed) {
  const ResourceView& composite = comparison.resource();
  const bool reports_ready = composite.reported().is_true("Ready");
  const std::vector<ResourceView> listed = children_wrongly_listed_as_unready(composite);
  for (const ResourceView& child : composite.children()) {
    if (!refers_to(composite, child) || child.may_be_stale()) continue;
    comparison.add_dependency(child.name());
    const bool has_readiness = common_of(child) || child.reported().condition("Ready") != nullptr;
    const bool differs = reports_ready ? has_readiness && !child.reported().is_true("Ready")
                                       : std::ranges::count(listed, child.incarnation(),
                                                            &ResourceView::incarnation) > 0;
    comparison.compare("Ready (" + to_string(child.name()) + ')', !differs, [&] {
      Discrepancy discrepancy{
          .reported = reports_ready ? "True" : "False",
          .derived = reports_ready ? "False" : "True",
          .explanation = (reports_ready ? "" : "It lists a child as unready, but ") +
                         describe_readiness(child),
          .tolerance = tolerance,
          .verdict_if_recent = Verdict::note,
          .began = latest_transition(composite, child),
          .related_resources = {child}};
      if (!is_reconciling(composite, observed) || !uses_default_readiness(composite)) {
        discrepancy.verdict_if_persistent = Verdict::note;
        discrepancy.explanation +=
            is_reconciling(composite, observed)
                ? " The report may lag, or its composition may judge otherwise."
                : " Its controller is not bringing the report up to date.";
      }
      return discrepancy;
    });
  }
}

void audit(Comparison& comparison) {
  const Common& common = *common_of(comparison.resource());
  if (!common.seen) return;
  comparison.check_unique_conditions();
  check_reasons(comparison);
  check_synced(comparison, *common.seen);
  if (comparison.resource().data<Claim>() != nullptr) check_claim(comparison, *common.seen);
  if (comparison.resource().data<Composite>() != nullptr) check_composite(comparison, *common.seen);
}

}  // namespace

std::vector<Auditor> auditors() {
  return {{{&Claim::definition}, audit},
          {{&Composite::definition}, audit},
          {{&Managed::definition}, audit}};
}

}  // namespace recount::crossplane
