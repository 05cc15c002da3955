#include "engine/core/replay/state_matcher.hpp"

#include <bit>
#include <vector>

#include <fmt/format.h>

namespace recount::core {

StateMatcher::StateMatcher(const Definition& machine, const MachineLayout* stored)
    : machine_(&machine) {
  if (stored == nullptr) return;
  stored_ = *stored;
  earlier_states_.insert(stored->states.begin(), stored->states.end());
}

bool StateMatcher::matches(std::string_view recorded, std::size_t region, detail::StateSet states) {
  auto found = matches_.find(recorded);
  if (found == matches_.end()) {
    note_earlier_state(recorded);
    StateMatch match = match_state(recorded, *machine_, stored_ ? &*stored_ : nullptr);
    const bool is_inferred = !match.position && !match.is_dropped;
    if (is_inferred && region >= machine_->regions) return false;
    if (is_inferred) {
      match.position = std::countr_zero(states & machine_->states[region].region_states);
      if (earlier_states_.contains(machine_->states[*match.position].name)) return false;
    }
    const detail::StateSet state = match.position ? detail::StateSet{1} << *match.position : 0;
    if ((inferred_ & state) != 0) return false;
    if (is_inferred) inferred_ |= state;
    found = matches_.emplace(recorded, match).first;
  }
  const std::optional<std::size_t> position = found->second.position;
  return !position || (states & detail::StateSet{1} << *position) != 0;
}

std::optional<std::size_t> StateMatcher::position_of(std::string_view recorded) const {
  const auto found = matches_.find(recorded);
  return found != matches_.end() ? found->second.position : std::nullopt;
}

std::string state_names(const Definition& machine, detail::StateSet states) {
  std::vector<std::string_view> names;
  names.reserve(machine.regions);
  for (const detail::StateType& initial : machine.states.first(machine.regions)) {
    const int state = std::countr_zero(states & initial.region_states);
    names.push_back(machine.states[static_cast<std::size_t>(state)].name);
  }
  return fmt::format("{}", fmt::join(names, ", "));
}

}  // namespace recount::core
