#include "engine/kinds/crossplane/machine/child_readiness.hpp"

#include <algorithm>

#include <recount/kinds/composite.hpp>

#include "engine/kinds/crossplane/machine/conditions.hpp"

namespace recount::crossplane {
namespace {

bool is_referenced(const Common& common, const Name& name) {
  return common.references &&
         std::ranges::find(*common.references, name, &detail::ChildReference::name) !=
             common.references->end();
}

bool reports_ready(const Common& common) {
  const Condition* ready = common.seen ? find_condition(common.seen->reported, "Ready") : nullptr;
  return ready != nullptr && ready->status == Truth::yes;
}

void add_child(ChildReadiness& readiness, const Common& common, const Name& name,
               const ChildState& child) {
  const Standing& standing = child.standing;
  const std::string& label = standing.role.empty() ? name.name : standing.role;
  readiness.is_empty = false;
  if (child.lacks_readiness || standing.ready == Truth::unknown) {
    readiness.unknown.push_back(label);
  } else if (standing.ready == Truth::no) {
    readiness.unready.push_back(label);
  }
  // If nothing shows the child's readiness, the parent's own reported Ready is the only evidence.
  if (!(child.lacks_readiness ? reports_ready(common) : standing.seems_ready))
    readiness.seems_ready = false;
}

}  // namespace

std::map<Name, ChildState> linked_children(const Context& context) {
  std::map<Name, ChildState> children;
  const auto add_linked = [&](const Name& name, const Standing& standing) {
    children[name] = {standing};
  };
  context.each_child<Managed>(add_linked);
  context.each_child<Composite>(add_linked);
  context.each_child<generic::Object>(
      [&](const Name& name, const generic::Object::Summary& object) {
        const bool ready = object.ready == Truth::yes;
        children[name] = {
            .standing = {.ready = truth(ready), .seems_ready = ready, .role = object.role},
            .lacks_readiness = !object.ready};
      });
  return children;
}

ChildReadiness summarize_children(const Common& common, const Context& context,
                                  bool (*is_composed)(const Standing&)) {
  const std::map<Name, ChildState> children = linked_children(context);
  ChildReadiness readiness;
  if (!common.references) {
    for (const auto& [name, child] : children) {
      if (is_composed(child.standing)) add_child(readiness, common, name, child);
    }
    return readiness;
  }
  for (const auto& [name, would_be_seen] : *common.references) {
    const auto child = children.find(name);
    const bool absent =
        would_be_seen || std::ranges::find(common.departed, name) != common.departed.end();
    add_child(readiness, common, name,
              child != children.end() ? child->second : ChildState{.lacks_readiness = !absent});
  }
  return readiness;
}

void set_ready_unknown(Common& common, const ChildReadiness& readiness) {
  set_ready(common, Truth::unknown, not_in_capture_reason, 0,
            readiness.is_empty ? "The capture does not say what it is composed of."
                               : not_in_capture_message(readiness.unknown));
  common.seems_ready = readiness.is_empty ? reports_ready(common) : readiness.seems_ready;
}

void apply_observed_parent(Common& common, const detail::ObservedFields& observed,
                           const std::optional<std::vector<detail::ChildReference>>& references) {
  apply_observed_fields(common, observed,
                        [](const Condition& condition) { return condition.type == "Synced"; });
  common.references = references;
  std::erase_if(common.departed, [&](const Name& name) { return !is_referenced(common, name); });
}

void track_child_presence(Common& common, const Name& child, bool is_present) {
  std::erase(common.departed, child);
  if (!is_present && is_referenced(common, child)) common.departed.push_back(child);
}

}  // namespace recount::crossplane
