#include <recount/rules.hpp>

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include <recount/error.hpp>

namespace recount {

// NOLINTNEXTLINE(misc-no-recursion): it goes no deeper than there are kinds
Rules& Rules::add(const Definition& machine) {
  const auto place = std::ranges::lower_bound(machines_, machine.name, {}, &Definition::name);
  if (place != machines_.end() && (*place)->name == machine.name) {
    if (*place == &machine) return *this;
    throw UsageError(fmt::format("two machines are named {}", machine.name));
  }
  machines_.insert(place, &machine);
  for (const detail::EventType& event : machine.events) {
    if (event.child != nullptr) add(*event.child);
  }
  return *this;
}

Rules& Rules::choose(std::string_view profile) {
  std::set<std::string_view> choices;
  for (const Definition* machine : machines_) {
    choices.insert(machine->profiles.begin(), machine->profiles.end());
  }
  if (!choices.contains(profile)) {
    throw UsageError(fmt::format("no rules are named \"{}\"; the choices are: {}", profile,
                                 fmt::join(choices, ", ")));
  }
  profiles_.emplace_back(profile);
  return *this;
}

const Definition* Rules::find(std::string_view machine) const {
  const auto found = std::ranges::find(machines_, machine, &Definition::name);
  return found == machines_.end() ? nullptr : *found;
}

bool Rules::has_chosen(std::string_view profile) const {
  return std::ranges::find(profiles_, profile) != profiles_.end();
}

}  // namespace recount
