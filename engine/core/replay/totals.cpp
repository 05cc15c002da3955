#include "engine/core/replay/totals.hpp"

#include <algorithm>
#include <ranges>

#include <fmt/core.h>

namespace recount::core {
namespace {

bool has_child_of(const StateStore& state_store, const Definition& parent,
                  const Definition& child) {
  bool found = false;
  const ResourcePool* pool = state_store.pool_of(child);
  if (pool == nullptr) return false;
  pool->for_each([&](const Resource& resource) {
    found = found || std::ranges::count(resource.parents(), &parent, &Resource::machine) > 0;
  });
  return found;
}

// Format 1 stores only a hash of the parent's table. That shows whether the parent has newly listed
// the child only if the rows are the same as before, or have gained just those for that child.
bool may_be_newly_listed(const StateStore& loaded, const Definition& parent,
                         const Definition& child, const DataLayouts& layouts) {
  const Ruleset::Machine* earlier = loaded.ruleset.find(parent.name);
  const auto data = layouts.find(parent.name);
  return !loaded.host_rules && earlier != nullptr && data != layouts.end() &&
         hash_table(parent, data->second.schema) != earlier->table &&
         hash_table(parent, data->second.schema, child.name) != earlier->table;
}

std::string ask_for_retally(const Definition& parent) {
  return fmt::format(
      "give the machine of {} a `static void retally(Data& data, const Context& context)` that "
      "sets its totals with context.each_child",
      parent.name);
}

}  // namespace

void plan_totals(const StateStore& loaded, const Rules& rules,
                 const std::set<const Definition*>& trusted, Recovered& recovered) {
  for (const Definition* parent : rules.machines()) {
    if (recovered.checked.contains(parent) || recovered.to_rebuild.contains(parent)) continue;
    const MachineLayout* parent_layout = find_layout(loaded.host_rules, parent->name);
    for (const Definition* child : child_machines(*parent)) {
      const MachineLayout* layout = find_layout(loaded.host_rules, child->name);
      const Ruleset::Machine* earlier = loaded.ruleset.find(child->name);
      const bool has_other_type = layout != nullptr && !layout->has_summary_type_of(*child);
      const bool has_summaries = layout != nullptr && !has_other_type && !layout->summary.empty();
      const bool is_new =
          parent_layout != nullptr && !parent_layout->children.contains(child->name);
      const bool is_in_doubt = recovered.plan.changed.contains(child) ||
                               may_be_newly_listed(loaded, *parent, *child, recovered.data_layouts);
      if (has_summaries || is_new || earlier == nullptr || !is_in_doubt ||
          !has_child_of(loaded, *parent, *child))
        continue;
      const auto data = recovered.data_layouts.find(parent->name);
      // Release 1.0 left it to the parent's `upgrade` to correct the totals.
      const bool is_upgraded = layout == nullptr && data != recovered.data_layouts.end() &&
                               data->second.version < parent->data_version;
      if (parent->has_retally) {
        recovered.plan.to_retally.insert(parent);
      } else if (is_upgraded || (trusted.contains(parent) && !has_other_type)) {
        recovered.unchecked_totals.insert(parent);
      } else if (has_other_type && child->revision >= earlier->revision && !child->is_built_in) {
        throw TotalsUnknown(fmt::format("the type of the Summary of {} has changed, so {}",
                                        child->name, ask_for_retally(*parent)));
      } else {
        throw UnreadableKind(
            parent->name,
            fmt::format("has no summaries of {} that this build can compare with its own; {}",
                        child->name, ask_for_retally(*parent)));
      }
    }
  }
}

void plan_returning_children(const StateStore& state_store, CarryPlan& plan) {
  for (const auto& [parent, child] : plan.new_children) {
    const MachineLayout* layout = find_layout(state_store.host_rules, parent->name);
    if (layout == nullptr || !layout->former_children.contains(child->name) ||
        !has_same_shape(DataLayout::of(*parent).schema, layout->data.schema))
      continue;
    if (parent->has_retally) {
      plan.to_retally.insert(parent);
    } else if (const ResourcePool* pool = state_store.pool_of(*parent)) {
      pool->for_each([&](const Resource& resource) {
        throw TotalsUnknown(fmt::format(
            "{} may still count the children of {} that it had under earlier rules, so {}",
            to_string(resource.name), child->name, ask_for_retally(*parent)));
      });
    }
  }
}

}  // namespace recount::core
