#include "engine/kinds/crossplane/adapter/refined_status.hpp"

#include <algorithm>

#include <fmt/format.h>

#include <recount/kinds/claim.hpp>

#include "engine/incident/health/common_signs.hpp"
#include "engine/kinds/crossplane/adapter/analysis.hpp"
#include "engine/kinds/crossplane/adapter/composed_resources.hpp"
#include "engine/kinds/crossplane/machine/conditions.hpp"

namespace recount::crossplane {
namespace {

using namespace incident;

constexpr std::size_t max_nesting = 16;

// A derived Ready condition. `seems_ready` lets reported statuses decide where it is Unknown.
struct DerivedReady {
  Condition condition;
  bool seems_ready = false;
};

DerivedReady available() {
  return {{.type = "Ready", .status = Truth::yes, .reason = "Available"}, true};
}

DerivedReady unready(std::string reason, std::string message) {
  return {{"Ready", Truth::no, std::move(reason), std::move(message)}};
}

DerivedReady not_shown(std::vector<std::string> labels, bool seems_ready) {
  return {{"Ready", Truth::unknown, std::string(not_in_capture_reason),
           not_in_capture_message(std::move(labels))},
          seems_ready};
}

// NOLINTBEGIN(misc-no-recursion): the depth is capped
void refine_ready(const ResourceView& resource, std::size_t depth, Status& derived);

// The readiness of a composite as its parent counts it.
std::pair<Truth, bool> nested_readiness(const ResourceView& composite, std::size_t depth) {
  Status nested = composite.derived();
  refine_ready(composite, depth + 1, nested);
  const Condition* ready = nested.condition("Ready");
  return {ready != nullptr ? ready->status : Truth::no, nested.is_in("Available")};
}

std::optional<DerivedReady> composite_readiness(const ResourceView& composite, std::size_t depth) {
  const Composition composition(composite);
  const std::vector<ComposedResource> all = composed_resources_of(composite, composition);
  if (all.empty()) return std::nullopt;
  std::vector<std::string> not_ready;
  std::vector<std::string> unknown;
  bool seems_ready = true;
  for (const ComposedResource& composed : all) {
    std::pair readiness(composed.result.ready, composite.reported().is_true("Ready"));
    if (composed.resource && composed.basis == ComposedResource::Basis::ready_condition &&
        composed.resource->data<Composite>() != nullptr)
      readiness = nested_readiness(*composed.resource, depth);
    if (readiness.first == Truth::no) not_ready.push_back(composed.label());
    if (readiness.first != Truth::unknown) continue;
    unknown.push_back(composed.label());
    seems_ready &= readiness.second;
  }
  if (!not_ready.empty())
    return unready("Creating", "Unready resources: " + format_name_list(not_ready));
  return unknown.empty() ? available() : not_shown(std::move(unknown), seems_ready);
}

std::optional<DerivedReady> claim_readiness(const ResourceView& claim, std::size_t depth) {
  for (const ResourceView& composite : claim.children()) {
    if (composite.data<Composite>() == nullptr ||
        (common_of(claim)->references && !refers_to(claim, composite)))
      continue;
    const auto [ready, seems_ready] = nested_readiness(composite, depth);
    if (ready == Truth::no) return unready("Waiting", "Its composite is not ready.");
    return ready == Truth::yes ? available() : not_shown({composite.name().name}, seems_ready);
  }
  return std::nullopt;
}

void replace_ready(const ResourceView& resource, const DerivedReady& ready, Status& derived) {
  Condition condition = ready.condition;
  if (const Condition* old = derived.condition("Ready"); old && old->status == condition.status)
    condition.last_transition = old->last_transition;
  std::erase_if(derived.conditions, [](const Condition& other) { return other.type == "Ready"; });
  derived.conditions.insert(derived.conditions.begin(), condition);
  std::erase(derived.notes, not_in_capture_note);
  if (condition.status == Truth::unknown) derived.notes.emplace_back(not_in_capture_note);
  const char* unready_state = resource.data<Claim>() != nullptr ? "Waiting" : "Composing";
  derived.states.front() = ready.seems_ready ? "Available" : unready_state;
  if (derived.health == Health::failed) return;
  const Condition* source =
      condition.status == Truth::unknown ? resource.reported().condition("Ready") : &condition;
  const bool has_reason = !ready.seems_ready && source != nullptr && source->status != Truth::yes;
  derived.health = ready.seems_ready ? Health::current : Health::in_progress;
  derived.reason = has_reason ? source->reason : "";
  derived.message = has_reason ? source->message : "";
}

void refine_ready(const ResourceView& resource, std::size_t depth, Status& derived) {
  const Common& common = *common_of(resource);
  if (!common.seen || common.deleting || depth == max_nesting) return;
  std::optional<DerivedReady> ready;
  if (resource.data<Composite>() != nullptr) ready = composite_readiness(resource, depth);
  if (resource.data<Claim>() != nullptr) ready = claim_readiness(resource, depth);
  if (ready) replace_ready(resource, *ready, derived);
}
// NOLINTEND(misc-no-recursion)

void refine(const ResourceView& resource, Status& derived) {
  refine_ready(resource, 0, derived);
  if (derived.health != Health::current && derived.health != Health::in_progress) return;
  if (const std::optional<ObservedHealth> failure = other_failure(resource)) {
    derived.health = Health::failed;
    derived.reason = failure->reason;
    derived.message = failure->message;
  } else if (is_ready_by_checks_only(resource)) {
    derived.health = Health::current;
    derived.reason = "ReadinessChecksPassed";
    derived.message = "It passes the readiness checks of its composition.";
  }
}

std::optional<Name> first_unsynced_descendant(const ResourceView& resource) {
  std::set<Incarnation> visited;
  for (std::vector<ResourceView> rest = resource.children(); !rest.empty();) {
    const ResourceView next = rest.back();
    rest.pop_back();
    if (common_of(next) == nullptr || !visited.insert(next.incarnation()).second) continue;
    if (condition_with_status(next.reported(), "Synced", Truth::no) != nullptr) return next.name();
    std::ranges::copy(next.children(), std::back_inserter(rest));
  }
  return std::nullopt;
}

void show_refined(const ResourceView& resource, Status& shown) {
  refine(resource, shown);
  if (std::string note = throttling_note(resource); !note.empty())
    shown.notes.push_back(std::move(note));
  if (resource.data<Claim>() == nullptr || !resource.reported().is_true("Synced")) return;
  if (const std::optional<Name> unsynced = first_unsynced_descendant(resource)) {
    shown.notes.push_back(
        fmt::format("its Synced tells nothing about what lies beneath it, and {} is not synced",
                    to_string(*unsynced)));
  }
}

std::optional<Detail> claim_detail(const Claim::Data& /*data*/, const DetailContext& /*context*/) {
  return Detail{.remarks = {"Synced covers only the claim's own last pass. It tells nothing about "
                            "the composite or the resources beneath it."}};
}

}  // namespace

Status refined_status(const ResourceView& resource) {
  Status derived = resource.derived();
  refine(resource, derived);
  return derived;
}

std::optional<ObservedHealth> other_failure(const ResourceView& resource) {
  const auto is_other = [](const Condition& condition) {
    return condition.type != "Ready" && condition.type != "Synced" &&
           condition.type != "Responsive";
  };
  if (std::ranges::none_of(resource.reported().conditions, is_other)) return std::nullopt;
  std::optional<ObservedHealth> failure = failing_condition(resource.raw_object().object());
  return failure && failure->reason == "WatchCircuitOpen" ? std::nullopt : failure;
}

bool is_ready_by_checks_only(const ResourceView& resource) {
  const Condition* ready = resource.reported().condition("Ready");
  if (resource.data<Managed>() == nullptr || (ready != nullptr && ready->reason != "Creating"))
    return false;
  return std::ranges::any_of(resource.parents(), [&](const ResourceView& parent) {
    if (parent.data<Composite>() == nullptr) return false;
    const ComposedResource composed = judge_composed(parent, Composition(parent), resource);
    return composed.basis == ComposedResource::Basis::custom_checks &&
           (composed.result.ready == Truth::yes ||
            (composed.result.ready == Truth::unknown && parent.reported().is_true("Ready")));
  });
}

std::string throttling_note(const ResourceView& resource) {
  return condition_with_status(resource.reported(), "Responsive", Truth::no) != nullptr
             ? "Responsive is False: Crossplane is throttling its watch events, so its status may "
               "lag"
             : "";
}

std::vector<Detailer> detailers() {
  std::vector<Detailer> all{
      detailer<Claim, claim_detail>(), {&Composite::definition}, {&Managed::definition}};
  for (Detailer& each : all) {
    each.refine = show_refined;
    each.reads_objects = true;
  }
  return all;
}

}  // namespace recount::crossplane
