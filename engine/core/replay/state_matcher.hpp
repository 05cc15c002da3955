#pragma once

// Compares the states that a changed machine computes with the names that a journal recorded.

#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "engine/core/model/machine_layout.hpp"

namespace recount::core {

// A recorded state matches the machine's state of the same name, or the one that `renamed_states`
// gives. A name that the machine lacks may also have been renamed without a declaration. It is then
// matched with the first state that is computed in its place, provided that the earlier machine had
// no such state, and that the renaming is consistent from then on.
class StateMatcher {
 public:
  // `stored` describes the machine that wrote the records, and is null in format 1.
  StateMatcher(const Definition& machine, const MachineLayout* stored);

  // Notes a state that the earlier machine had. Only format 1 needs this.
  void note_earlier_state(std::string_view name) { earlier_states_.emplace(name); }
  // Whether a resource that was recorded with that state in that region is rightly in `states`.
  [[nodiscard]] bool matches(std::string_view recorded, std::size_t region,
                             detail::StateSet states);
  // The state that stands for a recorded one that has matched, or nothing if its region is gone.
  [[nodiscard]] std::optional<std::size_t> position_of(std::string_view recorded) const;

 private:
  const Definition* machine_;
  std::optional<MachineLayout> stored_;
  std::set<std::string, std::less<>> earlier_states_;
  std::map<std::string, StateMatch, std::less<>> matches_;
  detail::StateSet inferred_ = 0;  // the states that are taken to be renamed ones
};

// Joins the names of the states, for a message.
[[nodiscard]] std::string state_names(const Definition& machine, detail::StateSet states);

}  // namespace recount::core
