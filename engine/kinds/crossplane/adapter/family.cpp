// Converts captured claims, composites and managed resources into events for their machines, and
// registers the Crossplane family with the command.
#include "engine/kinds/family.hpp"

#include <algorithm>
#include <set>

#include <recount/kinds/claim.hpp>

#include "engine/capture/kube/object.hpp"
#include "engine/kinds/crossplane/adapter/analysis.hpp"
#include "engine/kinds/crossplane/adapter/composition.hpp"
#include "engine/kinds/crossplane/adapter/refined_status.hpp"

namespace recount::crossplane {
namespace {

using capture::EncodedEvent;
using capture::event_for;
using capture::Json;
using capture::ObservedObject;
using detail::ChildReference;
using detail::ObservedFields;

constexpr const char* claim_finalizer = "finalizer.apiextensions.crossplane.io";
constexpr const char* composite_finalizer = "composite.apiextensions.crossplane.io";
constexpr const char* managed_finalizer = "finalizer.managedresource.crossplane.io";

bool has_finalizer(Json object, std::string_view wanted) {
  return std::ranges::any_of(object["metadata"]["finalizers"].items(),
                             [&](Json finalizer) { return finalizer.text() == wanted; });
}

// Recognising an object by its fields, since users define their own Crossplane kinds

bool is_claim(const Name& name, Json object) {
  const Json spec = object["spec"];
  return !name.space.empty() &&
         (has_finalizer(object, claim_finalizer) || spec["compositeDeletePolicy"] ||
          (spec["resourceRef"] && spec["compositionRef"]));
}

bool is_composite(const Name& name, Json object) {
  const Json spec = object["spec"];
  // A package's manifest also has `spec.crossplane`, where it states the Crossplane version that it
  // requires.
  if (name.group.ends_with("pkg.crossplane.io")) return false;
  return has_finalizer(object, composite_finalizer) || spec["crossplane"].is_object() ||
         (name.space.empty() && spec["resourceRefs"].is_array());
}

bool is_managed(const Name& /*name*/, Json object) {
  return has_finalizer(object, managed_finalizer) || object["spec"]["forProvider"].is_object();
}

// References

std::optional<Name> read_reference(Json reference, const std::string& space) {
  Name name{.group = capture::group_of(reference["apiVersion"].text()),
            .kind = reference["kind"].scalar(),
            .space = space,
            .name = reference["name"].scalar()};
  return name.kind.empty() || name.name.empty() ? std::nullopt : std::optional(std::move(name));
}

Json resource_refs(Json object) { return crossplane_field(object, "resourceRefs"); }

std::vector<Name> composed_resources(const Name& composite, Json object) {
  std::set<Name> names;
  for (const Json reference : resource_refs(object).items()) {
    const std::string space =
        composite.space.empty() ? reference["namespace"].scalar() : composite.space;
    if (auto name = read_reference(reference, space)) names.insert(std::move(*name));
  }
  return {names.begin(), names.end()};
}

std::vector<Name> claimed_composite(const Name& /*claim*/, Json object) {
  const std::optional<Name> composite = read_reference(object["spec"]["resourceRef"], "");
  return composite ? std::vector{*composite} : std::vector<Name>();
}

std::optional<Name> claim_of(Json composite) {
  const Json reference = composite["spec"]["claimRef"];
  return read_reference(reference, reference["namespace"].scalar());
}

std::vector<ChildReference> make_child_references(const std::vector<Name>& children,
                                                  const ObservedObject& observed) {
  const auto events = Composite::definition.events;
  std::vector<ChildReference> references;
  for (const Name& child : children) {
    const Definition* machine = observed.adapters.adapter_for(child, observed.inventory).machine;
    const bool can_be_child =
        std::ranges::find(events, machine, &recount::detail::EventType::child) != events.end();
    references.emplace_back(child,
                            observed.origin == Origin::born && can_be_child &&
                                observed.inventory.has_change_stream(child.group, child.kind));
  }
  return references;
}

// Events

Json annotation(Json object, std::string_view name) {
  return object["metadata"]["annotations"][name];
}

ObservedFields read_observed_fields(Json object, std::string_view finalizer) {
  return {.generation = capture::generation_of(object),
          .paused = annotation(object, "crossplane.io/paused").scalar() == "true",
          .deleting = capture::is_deleting(object),
          .has_finalizer = has_finalizer(object, finalizer),
          .role = annotation(object, "crossplane.io/composition-resource-name").scalar(),
          .reported = capture::read_conditions(object)};
}

EncodedEvent observe_claim(const ObservedObject& observed) {
  Claim::Observed event{.appearance = read_observed_fields(observed.object, claim_finalizer)};
  if (const auto composite = claimed_composite(observed.name, observed.object); !composite.empty())
    event.references = make_child_references(composite, observed);
  return event_for<Claim>(event);
}

EncodedEvent observe_composite(const ObservedObject& observed) {
  Composite::Observed event{.appearance =
                                read_observed_fields(observed.object, composite_finalizer)};
  if (resource_refs(observed.object).is_array())
    event.references =
        make_child_references(composed_resources(observed.name, observed.object), observed);
  return event_for<Composite>(event);
}

EncodedEvent observe_managed(const ObservedObject& observed) {
  Managed::Observed event{
      .appearance = read_observed_fields(observed.object, managed_finalizer),
      .marks = {
          .pending = annotation(observed.object, "crossplane.io/external-create-pending").time(),
          .succeeded =
              annotation(observed.object, "crossplane.io/external-create-succeeded").time(),
          .failed = annotation(observed.object, "crossplane.io/external-create-failed").time()}};
  const Json policies = observed.object["spec"]["managementPolicies"];
  if (policies.is_array() && policies.items().empty()) event.appearance.paused = true;
  return event_for<Managed>(event);
}

template <class Kind>
EncodedEvent deletion_started() {
  return event_for<Kind>(DeletionStarted{});
}

}  // namespace

// The order of the adapters matters: their `has_shape` functions are tried in this order.
kinds::Family family() {
  return {.adapters = {{.machine = &Claim::definition,
                        .on_object = observe_claim,
                        .reported = capture::read_reported_status,
                        .on_deletion_started = deletion_started<Claim>,
                        .category = "claim",
                        .has_shape = is_claim,
                        .children = claimed_composite},
                       {.machine = &Composite::definition,
                        .on_object = observe_composite,
                        .reported = capture::read_reported_status,
                        .on_deletion_started = deletion_started<Composite>,
                        .category = "composite",
                        .has_shape = is_composite,
                        .children = composed_resources,
                        .parent = claim_of},
                       {.machine = &Managed::definition,
                        .on_object = observe_managed,
                        .reported = capture::read_reported_status,
                        .on_deletion_started = deletion_started<Managed>,
                        .category = "managed",
                        .has_shape = is_managed}},
          .detailers = detailers(),
          .diagnosers = diagnosers(),
          .auditors = auditors()};
}

}  // namespace recount::crossplane
