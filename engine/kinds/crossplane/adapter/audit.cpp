// Compares the conditions of Crossplane's objects with each other, and with those beneath them.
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

struct Pairing {
  std::string_view type;
  std::string_view reason;
  Truth status;
};
constexpr auto pairings = std::to_array<Pairing>({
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

void check_pairings(Comparison& comparison) {
  for (const Pairing& pairing : pairings) {
    const Condition* said = comparison.resource().reported().condition(pairing.type);
    if (said == nullptr || said->reason != pairing.reason) continue;
    comparison.compare(
        said->type + " (reason)", said->status == pairing.status, [&]() -> Discrepancy {
          return {
              condition_value(said), std::string(name_of(pairing.status)),
              fmt::format("Its reason is {}, which never goes with that status.", said->reason)};
        });
  }
}

void check_synced(Comparison& comparison, const ObservedFields& seen) {
  const Condition* synced = comparison.resource().reported().condition("Synced");
  if (synced == nullptr) return;
  // An annotation has no time, so a dump proves nothing of either.
  comparison.compare("Synced (pause)", seen.paused == (synced->reason == "ReconcilePaused"), [&] {
    return Discrepancy{.reported = synced->reason,
                       .derived = seen.paused ? "ReconcilePaused" : "not paused",
                       .explanation = seen.paused
                                          ? "Its annotation or its policies pause it."
                                          : "Neither an annotation nor its policies pause it.",
                       .tolerance = tolerance};
  });
  const Generation observed = synced->observed_generation.value_or(0);
  comparison.compare("observedGeneration", observed == 0 || observed >= seen.generation, [&] {
    return Discrepancy{.reported = observed,
                       .derived = seen.generation.value_or(0),
                       .explanation = "The status is stale: Synced describes an older spec.",
                       .tolerance = tolerance,
                       .verdict_if_persistent = Verdict::note,
                       .verdict_if_recent = std::nullopt};
  });
}

// Otherwise its controller does not look at what is beneath it.
bool is_live(const ResourceView& subject, const ObservedFields& seen) {
  return subject.reported().is_true("Synced") && !seen.paused && !seen.deleting &&
         condition_with_status(subject.reported(), "Responsive", Truth::no) == nullptr;
}

// Nothing if either has no time.
std::optional<Time> later_of(const ResourceView& parent, const ResourceView& child) {
  const Condition* above = parent.reported().condition("Ready");
  const Condition* below = child.reported().condition("Ready");
  if (!above || !below || !above->last_transition || !below->last_transition) return std::nullopt;
  const Condition* synced = parent.reported().condition("Synced");
  return std::max({above->last_transition, below->last_transition,
                   synced != nullptr ? synced->last_transition : std::nullopt});
}

std::string readiness_of(const ResourceView& child) {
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

void check_claim(Comparison& comparison, const ObservedFields& seen) {
  const ResourceView& claim = comparison.resource();
  const Condition* ready = claim.reported().condition("Ready");
  if (ready == nullptr || (ready->reason != "Available" && ready->reason != "Waiting")) return;
  for (const ResourceView& composite : claim.children()) {
    const RawObject its = composite.raw_object();
    const Json back = its["spec"]["claimRef"];
    if (!is_live(claim, seen) || !refers_to(claim, composite) || composite.may_be_stale() ||
        back["name"].text() != claim.name().name || back["namespace"].text() != claim.name().space)
      continue;
    comparison.add_dependency(composite.name());
    const bool is_ready = composite.reported().is_true("Ready");
    comparison.compare("Ready", is_ready == (ready->status == Truth::yes), [&] {
      return Discrepancy{.reported = condition_value(ready),
                         .derived = std::string(name_of(truth(is_ready))),
                         .explanation = readiness_of(composite),
                         .tolerance = tolerance,
                         .began = later_of(claim, composite),
                         .related_resources = {composite}};
    });
  }
}

// A pipeline, or a readiness check, may call a child ready whatever that says itself.
bool goes_by_children(const ResourceView& composite) {
  const RawObject seen = composite.raw_object();
  const auto revision =
      composite.cluster().find({"apiextensions.crossplane.io", "CompositionRevision", "",
                                seen["spec"]["compositionRevisionRef"]["name"].scalar()});
  if (!revision) return false;
  const RawObject its = revision->raw_object();
  const Json spec = its["spec"];
  const auto is_usual = [](Json check) {
    return check["type"].text() == "MatchCondition" &&
           check["matchCondition"]["type"].text() == "Ready" &&
           check["matchCondition"]["status"].is_true();
  };
  return spec["mode"].text() != "Pipeline" && spec["resources"].is_array() &&
         std::ranges::all_of(spec["resources"].items(), [&](Json resource) {
           return std::ranges::all_of(resource["readinessChecks"].items(), is_usual);
         });
}

void check_composite(Comparison& comparison, const ObservedFields& seen) {
  const ResourceView& composite = comparison.resource();
  const bool says_ready = composite.reported().is_true("Ready");
  const std::vector<ResourceView> listed = wrongly_listed(composite);
  for (const ResourceView& child : composite.children()) {
    if (!refers_to(composite, child) || child.may_be_stale()) continue;
    comparison.add_dependency(child.name());
    const bool has_say = common_of(child) || child.reported().condition("Ready") != nullptr;
    const bool differs = says_ready ? has_say && !child.reported().is_true("Ready")
                                    : std::ranges::count(listed, child.incarnation(),
                                                         &ResourceView::incarnation) > 0;
    comparison.compare("Ready (" + to_string(child.name()) + ')', !differs, [&] {
      Discrepancy found{.reported = says_ready ? "True" : "False",
                        .derived = says_ready ? "False" : "True",
                        .explanation = (says_ready ? "" : "It lists a child as unready, but ") +
                                       readiness_of(child),
                        .tolerance = tolerance,
                        .verdict_if_recent = Verdict::note,
                        .began = later_of(composite, child),
                        .related_resources = {child}};
      if (!is_live(composite, seen) || !goes_by_children(composite)) {
        found.verdict_if_persistent = Verdict::note;
        found.explanation += is_live(composite, seen)
                                 ? " The report may lag, or its composition may judge otherwise."
                                 : " Its controller is not bringing the report up to date.";
      }
      return found;
    });
  }
}

void audit(Comparison& comparison) {
  const Common& common = *common_of(comparison.resource());
  if (!common.seen) return;
  comparison.check_unique_conditions();
  check_pairings(comparison);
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
