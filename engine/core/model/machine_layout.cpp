#include "engine/core/model/machine_layout.hpp"

#include <algorithm>
#include <span>

namespace recount::core {
namespace {

MachineLayout layout_of(const Definition& machine, const MachineLayout* previous) {
  MachineLayout layout{
      .revision = machine.revision, .data = DataLayout::of(machine), .regions = machine.regions};
  if (machine.summary_schema != nullptr) layout.summary = machine.summary_schema();
  for (const detail::StateType& state : machine.states) layout.states.emplace_back(state.name);
  for (const auto& [was, is] : machine.renamed_states) layout.renamed_states.emplace_back(was, is);
  for (const std::string_view timer : machine.timers) layout.timers.emplace(timer);
  for (const Definition* child : child_machines(machine)) layout.children.emplace(child->name);
  if (previous == nullptr || !has_same_shape(layout.data.schema, previous->data.schema))
    return layout;
  for (const auto* earlier : {&previous->children, &previous->former_children}) {
    for (const std::string& child : *earlier) {
      if (!layout.children.contains(child)) layout.former_children.insert(child);
    }
  }
  return layout;
}

std::optional<std::size_t> find_state(const Definition& machine, std::string_view name) {
  const auto found = std::ranges::find(machine.states, name, &detail::StateType::name);
  if (found == machine.states.end()) return std::nullopt;
  return static_cast<std::size_t>(found - machine.states.begin());
}

// Follows a rename, and any later renames of its result.
StateMatch follow_rename(const Definition& machine, std::string_view name) {
  for (std::size_t step = 0; step < machine.renamed_states.size(); ++step) {
    const auto renamed = std::ranges::find(machine.renamed_states, name, &RenamedState::was);
    if (renamed == machine.renamed_states.end()) break;
    name = renamed->is;
    if (name.empty()) return {.is_dropped = true};
    if (const auto position = find_state(machine, name)) return {.position = position};
  }
  return {};
}

// Whether the stored machine gave the name of a renamed state to another state.
bool is_reused(std::string_view name, const MachineLayout& stored) {
  return std::ranges::any_of(stored.renamed_states, [&](const auto& renamed) {
    return renamed.first == name && std::ranges::count(stored.states, renamed.second) > 0;
  });
}

// For a rollback: undoes a rename that the later build declared. A merge of several states that
// this machine has cannot be undone.
std::optional<std::size_t> find_earlier_state(const Definition& machine, std::string_view name,
                                              const MachineLayout& stored) {
  std::optional<std::size_t> found;
  for (const auto& [was, is] : stored.renamed_states) {
    const std::optional<std::size_t> position = find_state(machine, was);
    if (is != name || !position) continue;
    if (found) return std::nullopt;
    found = position;
  }
  return found;
}

}  // namespace

bool MachineLayout::stores_like(const Definition& machine) const {
  return data.version == machine.data_version && has_summary_type_of(machine);
}

// An enum in the summary may have gained labels, but not lost any.
bool MachineLayout::has_summary_type_of(const Definition& machine) const {
  if (machine.summary_schema == nullptr) return summary.empty();
  const detail::Schema current = machine.summary_schema();
  return can_read(current, summary) && current.size() >= summary.size();
}

HostRules HostRules::of(const Rules& rules, const std::optional<HostRules>& previous) {
  HostRules described{.rebuilds = rules.rebuilds()};
  if (previous) described.rebuilds.insert(previous->rebuilds.begin(), previous->rebuilds.end());
  for (const Definition* machine : rules.machines())
    described.machines.emplace(machine->name,
                               layout_of(*machine, find_layout(previous, machine->name)));
  return described;
}

const MachineLayout* find_layout(const std::optional<HostRules>& rules, std::string_view machine) {
  if (!rules) return nullptr;
  const auto found = rules->machines.find(machine);
  return found != rules->machines.end() ? &found->second : nullptr;
}

std::vector<const Definition*> child_machines(const Definition& machine) {
  std::vector<const Definition*> children;
  for (const detail::EventType& event : machine.events) {
    if (event.child != nullptr) children.push_back(event.child);
  }
  return children;
}

detail::StateSet with_initial_states(detail::StateSet states, const Definition& machine) {
  for (std::size_t initial = 0; initial < machine.regions; ++initial) {
    if ((states & machine.states[initial].region_states) == 0)
      states |= detail::StateSet{1} << initial;
  }
  return states;
}

StateMatch match_state(std::string_view name, const Definition& machine,
                       const MachineLayout* stored) {
  const bool is_renamed = std::ranges::count(machine.renamed_states, name, &RenamedState::was) > 0;
  const bool was_renamed =
      stored != nullptr && std::ranges::any_of(stored->renamed_states, [&](const auto& renamed) {
        return renamed.first == name;
      });
  if (was_renamed && !is_renamed && stored->revision > machine.revision && is_reused(name, *stored))
    return {.position = find_earlier_state(machine, name, *stored)};
  const bool is_newly_renamed =
      is_renamed && !was_renamed && stored != nullptr && stored->revision < machine.revision;
  const std::optional<std::size_t> same = find_state(machine, name);
  const StateMatch renamed = follow_rename(machine, name);
  if ((!same || is_newly_renamed) && (renamed.position || renamed.is_dropped)) return renamed;
  if (same) return {.position = same};
  if (stored == nullptr) return {};
  if (const auto earlier = find_earlier_state(machine, name, *stored)) return {.position = earlier};
  // A region that a rollback removes loses nothing while it is still in its initial state.
  const auto is_among_initial = [&](std::string_view state) {
    const auto found = std::ranges::find(stored->states, state);
    return found != stored->states.end() &&
           static_cast<std::uint64_t>(found - stored->states.begin()) < stored->regions;
  };
  return {.is_dropped = is_among_initial(name) &&
                        std::ranges::all_of(machine.states.first(machine.regions), is_among_initial,
                                            &detail::StateType::name)};
}

}  // namespace recount::core
