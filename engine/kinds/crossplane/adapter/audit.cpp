// The rules of `recount audit` for Crossplane. They check that an object's reported conditions
// agree with each other, and with the conditions of its children.
#include <algorithm>
#include <array>

#include <fmt/format.h>

#include <recount/kinds/claim.hpp>

#include "engine/kinds/crossplane/adapter/analysis.hpp"
#include "engine/kinds/crossplane/adapter/composed_resources.hpp"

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

// Since when a parent's Ready has differed from facts that have held since `facts_since`. Returns
// nullopt if either time is unknown.
std::optional<Time> differs_since(const ResourceView& parent, std::optional<Time> facts_since) {
  const Condition* ready = parent.reported().condition("Ready");
  if (ready == nullptr || !ready->last_transition || !facts_since) return std::nullopt;
  const Condition* synced = parent.reported().condition("Synced");
  return std::max({ready->last_transition, facts_since,
                   synced != nullptr ? synced->last_transition : std::nullopt});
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
      const CheckResult facts = check_ready_condition(raw_referenced.object());
      return Discrepancy{
          .reported = condition_value(ready),
          .derived = std::string(name_of(truth(is_ready))),
          .explanation = fmt::format("{} {}.", to_string(composite.name()), facts.facts),
          .tolerance = tolerance,
          .began = differs_since(claim, facts.since),
          .related_resources = {composite}};
    });
  }
}

Discrepancy readiness_discrepancy(const ResourceView& composite, const ComposedResource& composed,
                                  bool is_reconciled) {
  const bool is_ready = composed.result.ready == Truth::yes;
  Discrepancy discrepancy{
      .reported = is_ready ? "False" : "True",
      .derived = is_ready ? "True" : "False",
      .explanation = (composed.is_listed_as_unready ? "It lists a child as unready, but " : "") +
                     composed.describe(),
      .tolerance = tolerance,
      .verdict_if_recent = Verdict::note,
      .began = differs_since(composite, composed.result.since)};
  if (composed.resource) discrepancy.related_resources = {*composed.resource};
  if (!is_reconciled || !composed.is_certain) {
    discrepancy.verdict_if_persistent = Verdict::note;
    discrepancy.explanation += is_reconciled
                                   ? " The report may lag, or its composition may judge otherwise."
                                   : " Its controller is not bringing the report up to date.";
  } else if (!discrepancy.began) {
    discrepancy.verdict_if_recent = Verdict::unconfirmed;
  }
  return discrepancy;
}

// Older versions of Crossplane do not list the unready resources. Such a composite is wrongly
// unready only if every resource of its composition is ready. Returns the last one to become so.
const ComposedResource* last_to_become_ready(const ResourceView& composite,
                                             const Composition& composition,
                                             const std::vector<ComposedResource>& all) {
  const Condition* ready = condition_with_status(composite.reported(), "Ready", Truth::no);
  const auto is_surely_ready = [](const ComposedResource& composed) {
    return composed.is_certain && composed.result.ready == Truth::yes;
  };
  if (ready == nullptr || !ready->message.empty() || all.empty() ||
      all.size() != composition.template_count() || !std::ranges::all_of(all, is_surely_ready))
    return nullptr;
  return &*std::ranges::max_element(all, {}, [](const ComposedResource& composed) {
    return composed.result.since.value_or(Time::max());
  });
}

void check_composite(Comparison& comparison, const ObservedFields& observed) {
  const ResourceView& composite = comparison.resource();
  if (!common_of(composite)->references) return;
  const bool reports_ready = composite.reported().is_true("Ready");
  const Composition composition(composite);
  const std::vector<ComposedResource> all = composed_resources_of(composite, composition);
  const ComposedResource* last = last_to_become_ready(composite, composition, all);
  for (const ComposedResource& composed : all) {
    if (!composed.resource || composed.resource->may_be_stale()) continue;
    comparison.add_dependency(composed.name);
    const bool differs = reports_ready ? composed.result.ready == Truth::no
                                       : composed.result.ready == Truth::yes &&
                                             (composed.is_listed_as_unready || &composed == last);
    comparison.compare("Ready (" + to_string(composed.name) + ')', !differs, [&] {
      return readiness_discrepancy(composite, composed, is_reconciling(composite, observed));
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
