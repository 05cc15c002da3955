#pragma once

// The set of machines that an engine, a test or the command runs.

#include <cstddef>
#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <recount/detail/definition.hpp>

namespace recount {

// The machines that a program has, and the profiles that are turned on:
//
//   Engine engine(folder, {.rules = Rules::of<Pool, Ledger>()});
//
// To write to a journal, the rules must have the machine of every resource that exists in it.
// Reading needs no machine: a resource whose machine is missing has the status that the writer
// recorded.
//
// Rules are cheap to copy. They point to each Definition, which must outlive them.
class Rules {
 public:
  // Returns rules with the machines of those kinds, and of all the kinds of their descendants.
  template <class... Kind>
  [[nodiscard]] static Rules of() {
    Rules rules;
    (rules.add(Kind::definition), ...);
    return rules;
  }

  // Adds a machine, such as `Volume::definition`, and the machines of its descendants. Adding a
  // machine twice does nothing. Throws UsageError if a different machine has the same name.
  Rules& add(const Definition& machine);
  // Turns a profile on, for every machine that has a profile of that name. Add the machines first.
  // Throws UsageError if no machine has the profile, listing those that exist, or if the profile
  // excludes one that is already on.
  Rules& choose(std::string_view profile);

  // Asks for a rebuild: the next engine that opens the journal discards the state of that kind's
  // resources, and computes it again from their events, under these rules. Use it to correct a past
  // mistake, and `preview` it first, because acknowledged events may lose their effect.
  //
  // `revision` is the revision of the machine that has the correction. The journal remembers the
  // kind and the revision, so the rebuild happens once, and the call can stay in the code. Throws
  // UsageError if the rules lack the machine, or if the machine has not reached that revision.
  template <class Kind>
  Rules& rebuild(std::uint32_t revision) {
    return rebuild(Kind::kind, revision);
  }
  Rules& rebuild(std::string_view kind, std::uint32_t revision);

  // Limits the threads of a long replay under these rules, such as in an open, `verify` or
  // `Engine::at`. By default a replay uses every core that the process may run on. With a limit of
  // 1, it runs on the calling thread alone. The result is the same for any number of threads.
  // Throws UsageError if `most` is 0.
  Rules& limit_threads(std::size_t most);

  // The machines, sorted by name.
  [[nodiscard]] const std::vector<const Definition*>& machines() const { return machines_; }
  // Returns the machine whose kind is that "group/Kind", or null.
  [[nodiscard]] const Definition* find(std::string_view machine) const;
  // Whether `choose` was called for that profile.
  [[nodiscard]] bool has_chosen(std::string_view profile) const;
  // The kinds and revisions that were given to `rebuild`.
  [[nodiscard]] const std::set<std::pair<std::string, std::uint32_t>>& rebuilds() const {
    return rebuilds_;
  }
  // The number that was given to `limit_threads`, or else the number of cores.
  [[nodiscard]] std::size_t threads() const;

 private:
  std::size_t thread_limit_ = 0;  // 0 if there is no limit
  std::set<std::pair<std::string, std::uint32_t>> rebuilds_;
  std::vector<const Definition*> machines_;
  std::vector<const Profile*> chosen_;
};

}  // namespace recount
