#include <recount/rules.hpp>

#include <sched.h>

#include <algorithm>
#include <map>
#include <ranges>

#include <fmt/format.h>

#include <recount/error.hpp>

namespace recount {

// NOLINTNEXTLINE(misc-no-recursion): the depth is at most the number of kinds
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
  std::map<std::string_view, const Profile*> offered;
  for (const Definition* machine : machines_) {
    for (const Profile& candidate : machine->profiles) offered.emplace(candidate.name, &candidate);
  }
  const auto found = offered.find(profile);
  if (found == offered.end()) {
    throw UsageError(fmt::format("no rules are named \"{}\"; the choices are: {}", profile,
                                 fmt::join(std::views::keys(offered), ", ")));
  }
  const Profile& wanted = *found->second;
  for (const Profile* other : chosen_) {
    if (wanted.choice.empty() || other->choice != wanted.choice || other->name == profile) continue;
    throw UsageError(fmt::format("the rules {} and {} exclude each other, since both choose {}",
                                 other->name, profile, wanted.choice));
  }
  chosen_.push_back(&wanted);
  return *this;
}

Rules& Rules::rebuild(std::string_view kind, std::uint32_t revision) {
  const Definition* machine = find(kind);
  if (machine == nullptr)
    throw UsageError(fmt::format("{} cannot be rebuilt, because it is not among the rules", kind));
  if (revision > machine->revision) {
    throw UsageError(
        fmt::format("{} cannot be rebuilt at revision {}, because its machine is at {}", kind,
                    revision, machine->revision));
  }
  rebuilds_.emplace(kind, revision);
  return *this;
}

Rules& Rules::limit_threads(std::size_t most) {
  if (most == 0) throw UsageError("the limit on threads must be at least 1");
  thread_limit_ = most;
  return *this;
}

std::size_t Rules::threads() const {
  if (thread_limit_ != 0) return thread_limit_;
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) != 0) return 1;
  return static_cast<std::size_t>(CPU_COUNT(&cores));
}

const Definition* Rules::find(std::string_view machine) const {
  const auto found = std::ranges::find(machines_, machine, &Definition::name);
  return found == machines_.end() ? nullptr : *found;
}

bool Rules::has_chosen(std::string_view profile) const {
  return std::ranges::find(chosen_, profile, &Profile::name) != chosen_.end();
}

}  // namespace recount
