// Checks the names of states and conditions that a host asks a status, a wait or a filter for.
#include "engine/core/model/known_names.hpp"

#include <algorithm>

#include <fmt/format.h>

#include <recount/status.hpp>

namespace recount::detail {

void KnownNames::check_state(std::string_view state) const {
  if (machine == nullptr || std::ranges::count(machine->states, state, &StateType::name) > 0)
    return;
  const auto renamed = std::ranges::find(machine->renamed_states, state, &RenamedState::was);
  const bool is_renamed = renamed != machine->renamed_states.end();
  if (earlier_states && (is_renamed || earlier_states->contains(state))) return;
  if (is_renamed && !renamed->is.empty()) {
    throw UsageError(fmt::format("{} has no state {:?} any more; it has been renamed to {:?}",
                                 machine->name, state, renamed->is));
  }
  core::throw_unknown_name(*machine, "state", state, machine->states);
}

void KnownNames::check_condition(std::string_view type) const {
  if (machine == nullptr || !machine->lists_every_condition || earlier_states ||
      std::ranges::count(machine->conditions, type, &ConditionType::name) > 0)
    return;
  core::throw_unknown_name(*machine, "condition", type, machine->conditions);
}

}  // namespace recount::detail
