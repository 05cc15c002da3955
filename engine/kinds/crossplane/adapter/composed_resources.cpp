#include "engine/kinds/crossplane/adapter/composed_resources.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "engine/kinds/crossplane/adapter/analysis.hpp"

namespace recount::crossplane {
namespace {

using namespace incident;
using capture::Json;
using Basis = ComposedResource::Basis;

// The message "Unready resources: a, b, and c" lists the resources by their names in the
// composition, not by their object names.
bool lists_as_unready(const ResourceView& composite, const std::string& role) {
  constexpr std::string_view prefix = "Unready resources:";
  const Condition* ready = condition_with_status(composite.reported(), "Ready", Truth::no);
  if (role.empty() || ready == nullptr || !ready->message.starts_with(prefix)) return false;
  const std::string list = ready->message.substr(prefix.size()) + ',';
  return list.find(' ' + role + ',') != std::string::npos ||
         list.find(' ' + role + " and ") != std::string::npos;
}

bool is_kubernetes_kind(const Name& name) {
  return name.group.find('.') == std::string::npos || name.group.ends_with(".k8s.io");
}

// Recent versions of function-auto-ready have a rule for each kind of Kubernetes. recount's health
// stands in for those rules. Older versions, and Resources mode, never find such a resource ready.
CheckResult check_health(const ResourceView& child, bool is_listed_as_unready) {
  const Status derived = child.derived();
  CheckResult result{.ready = Truth::no,
                     .facts = fmt::format("is {}{}", name_of(derived.health),
                                          derived.reason.empty() ? "" : " with " + derived.reason)};
  if (derived.health == Health::current && is_kubernetes_kind(child.name()) &&
      !is_listed_as_unready)
    return {Truth::yes, "is Current"};
  if (derived.health == Health::current || derived.health == Health::unknown)
    return {.facts = "has no Ready condition"};
  return result;
}

// function-auto-ready finds a resource with Ready=True ready, even if it fails its checks. An
// unknown function may do so too, and then only the composite's report can confirm the failure.
void overrule_checks(Json object, ComposedResource& composed) {
  if (composed.is_certain) {
    composed.basis = Basis::ready_condition;
    composed.result = check_ready_condition(object);
  } else if (!composed.is_listed_as_unready) {
    composed.result.ready = Truth::unknown;
  }
}

ComposedResource judge_absent(const ResourceView& composite,
                              const detail::ChildReference& reference) {
  const ClusterView& cluster = composite.cluster();
  const auto history = cluster.archive().observations_of(reference.name, cluster.last_record());
  const bool is_gone = reference.would_be_seen ||
                       std::ranges::count(common_of(composite)->departed, reference.name) > 0 ||
                       (!history.empty() && history.back().form == capture::Form::removal);
  return {.name = reference.name,
          .result = is_gone ? CheckResult{Truth::no, "does not exist"}
                            : CheckResult{Truth::unknown, "is not in the capture"}};
}

}  // namespace

std::string ComposedResource::describe() const {
  std::string_view verdict;
  if (basis == Basis::custom_checks && result.ready != Truth::unknown) {
    verdict = result.ready == Truth::yes ? ", so it passes the composition's readiness checks"
                                         : ", so it fails a readiness check of the composition";
  }
  return fmt::format("{} {}{}.", to_string(name), result.facts, verdict);
}

ComposedResource judge_composed(const ResourceView& composite, const Composition& composition,
                                const ResourceView& child) {
  const RawObject raw = child.raw_object();
  const std::string role =
      raw["metadata"]["annotations"]["crossplane.io/composition-resource-name"].scalar();
  const Json resource_template = composition.template_of(child.name(), role);
  const Json checks = resource_template["readinessChecks"];
  ComposedResource composed{
      .name = child.name(),
      .resource = child,
      .role = role,
      .basis = has_custom_checks(checks) ? Basis::custom_checks : Basis::ready_condition,
      .result = run_checks(checks, raw.object()),
      .is_certain = composition.is_exact() && resource_template,
      .is_listed_as_unready = lists_as_unready(composite, role)};
  if (composed.result.ready == Truth::yes ||
      (composed.is_certain && !composition.may_detect_readiness()))
    return composed;
  const bool has_ready =
      common_of(child) != nullptr || child.reported().condition("Ready") != nullptr;
  if (has_ready) {
    if (child.reported().is_true("Ready")) overrule_checks(raw.object(), composed);
  } else if (composed.is_certain ? is_kubernetes_kind(child.name())
                                 : composed.basis == Basis::ready_condition) {
    composed.basis = Basis::health;
    composed.result = check_health(child, composed.is_listed_as_unready);
    composed.is_certain = false;
  }
  return composed;
}

std::vector<ComposedResource> composed_resources_of(const ResourceView& composite,
                                                    const Composition& composition) {
  const auto& references = common_of(composite)->references;
  const std::vector<ResourceView> children = composite.children();
  std::vector<ComposedResource> all;
  if (!references) {
    for (const ResourceView& child : children)
      all.push_back(judge_composed(composite, composition, child));
    std::erase_if(all, [](const ComposedResource& composed) { return composed.role.empty(); });
    return all;
  }
  for (const detail::ChildReference& reference : *references) {
    const auto child = std::ranges::find(children, reference.name, &ResourceView::name);
    all.push_back(child != children.end() ? judge_composed(composite, composition, *child)
                                          : judge_absent(composite, reference));
  }
  return all;
}

}  // namespace recount::crossplane
