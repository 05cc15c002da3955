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

void add(Assessment& assessment, const Common& common, const Name& name, const Beneath& child) {
  const Standing& standing = child.standing;
  const std::string& label = standing.role.empty() ? name.name : standing.role;
  assessment.is_empty = false;
  if (child.has_no_say || standing.ready == Truth::unknown) {
    assessment.unknown.push_back(label);
  } else if (standing.ready == Truth::no) {
    assessment.unready.push_back(label);
  }
  // Where the child says nothing, only the parent's own report can.
  if (!(child.has_no_say ? reports_ready(common) : standing.seems_ready))
    assessment.seems_ready = false;
}

}  // namespace

std::map<Name, Beneath> children_of(const Context& context) {
  std::map<Name, Beneath> children;
  const auto take = [&](const Name& name, const Standing& standing) {
    children[name] = {standing};
  };
  context.each_child<Managed>(take);
  context.each_child<Composite>(take);
  context.each_child<generic::Object>(
      [&](const Name& name, const generic::Object::Summary& object) {
        const bool ready = object.ready == Truth::yes;
        children[name] = {
            .standing = {.ready = truth(ready), .seems_ready = ready, .role = object.role},
            .has_no_say = !object.ready};
      });
  return children;
}

Assessment assess(const Common& common, const Context& context, bool (*belongs)(const Standing&)) {
  const std::map<Name, Beneath> children = children_of(context);
  Assessment assessment;
  if (!common.references) {
    for (const auto& [name, child] : children) {
      if (belongs(child.standing)) add(assessment, common, name, child);
    }
    return assessment;
  }
  for (const auto& [name, would_be_seen] : *common.references) {
    const auto child = children.find(name);
    const bool absent =
        would_be_seen || std::ranges::find(common.departed, name) != common.departed.end();
    add(assessment, common, name,
        child != children.end() ? child->second : Beneath{.has_no_say = !absent});
  }
  return assessment;
}

void say_unknown(Common& common, const Assessment& assessment) {
  set_ready(common, Truth::unknown, not_in_capture, 0,
            assessment.is_empty
                ? "The capture does not say what it is composed of."
                : "The capture cannot show whether these are ready: " + listed(assessment.unknown));
  common.seems_ready = assessment.is_empty ? reports_ready(common) : assessment.seems_ready;
}

void take_sighting(Common& common, const detail::ObservedFields& appearance,
                   const std::optional<std::vector<detail::ChildReference>>& references) {
  take_appearance(common, appearance,
                  [](const Condition& condition) { return condition.type == "Synced"; });
  common.references = references;
  std::erase_if(common.departed, [&](const Name& name) { return !is_referenced(common, name); });
}

void note_presence(Common& common, const Name& child, bool is_present) {
  std::erase(common.departed, child);
  if (!is_present && is_referenced(common, child)) common.departed.push_back(child);
}

}  // namespace recount::crossplane
