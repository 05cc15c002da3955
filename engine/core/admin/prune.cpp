// Implements `prune` from recount/upkeep.hpp, for a journal that has no writer. A running engine
// prunes with `apply_retention` instead.
#include <algorithm>

#include <fmt/core.h>

#include <recount/upkeep.hpp>

#include "engine/core/replay/replay.hpp"
#include "engine/core/storage/clock_note.hpp"
#include "engine/core/storage/index.hpp"
#include "engine/core/storage/retention.hpp"
#include "engine/core/storage/snapshot.hpp"

namespace recount {
namespace {

using journal::Journal;

// Returns those machines of `available` that the journal's current ruleset lists, with the profiles
// that the ruleset chose for them.
Rules rules_matching(const Rules& available, const core::Ruleset& current) {
  Rules rules;
  for (const core::Ruleset::Machine& machine : current.machines) {
    const Definition* definition = available.find(machine.name);
    if (definition == nullptr) continue;
    rules.add(*definition);
    for (const Profile& profile : definition->profiles) {
      if (std::ranges::count(machine.profiles, profile.name) > 0) rules.choose(profile.name);
    }
  }
  return rules;
}

// Replays up to `base`, and returns a snapshot of that state. Returns nothing unless `rules` has
// all the journal's machines, and matches both the current ruleset and the ruleset at `base`.
std::optional<journal::Snapshot> make_base_snapshot(const Journal& journal, const Rules& rules,
                                                    Sequence base, const core::Ruleset& current) {
  const core::Ruleset given = core::Ruleset::of(rules);
  if (!given.agrees_with(current) || !given.changed_without_new_revision(current).empty())
    return std::nullopt;
  core::Replay replay(journal, rules);
  if (replay.catalog().has_unknown_machine()) return std::nullopt;
  replay.seek(base);
  if (!current.agrees_with(replay.state_store().ruleset)) return std::nullopt;
  return journal::Snapshot{.sequence = base, .bytes = core::save_snapshot(replay.state_store())};
}

std::string explain_prune_limit(const Journal& journal, Sequence limit) {
  for (const auto& [name, position] : journal.cursors()) {
    if (position == limit)
      return fmt::format("the cursor \"{}\" is at record {}", name, number(position));
  }
  return {};
}

}  // namespace

Pruning prune(const std::filesystem::path& folder, const PruneOptions& options) {
  // Opening for writing would accept a missing or empty folder as a new journal. Open such a folder
  // for reading instead, which throws NotAJournal.
  const bool writes = !options.is_dry_run && Journal::exists_at(folder);
  const auto journal =
      Journal::open(folder, writes ? journal::Access::write : journal::Access::read);
  Pruning pruning{.old_base = journal->base(), .base = journal->base()};
  const auto last_unwanted = [&](Time age_limit) {
    return std::max(core::last_expired_record(*journal, options.retention, age_limit),
                    std::min(options.through.value_or(Sequence::none), journal->head()));
  };
  const Time age_limit = core::offline_age_limit(*journal, core::SystemClocks().read());
  const Sequence wanted = last_unwanted(age_limit);
  if (wanted < last_unwanted(Time::max())) {
    pruning.held_by =
        age_limit == Time::min()
            ? "the last record is ahead of the system clock, so the age of the records is unknown"
            : "the system clock has not held for an hour since the last leap or gap in the "
              "journal's time";
  }
  const Sequence allowed = std::min(wanted, journal->prune_limit());
  if (allowed < wanted) pruning.held_by = explain_prune_limit(*journal, allowed);
  const auto finish = [&] {
    if (writes) core::finish_pruning(*journal);
    journal->close();
    return pruning;
  };
  if (allowed <= pruning.old_base) return finish();

  core::Replay recorded(*journal, Rules());
  recorded.seek();
  const core::Ruleset& current = recorded.state_store().ruleset;
  const std::optional<journal::Snapshot> new_snapshot =
      make_base_snapshot(*journal, rules_matching(options.rules, current), allowed, current);
  pruning.base = new_snapshot
                     ? allowed
                     : core::find_base_snapshot(*journal, allowed, current).value_or(pruning.base);
  if (pruning.base < allowed)
    pruning.held_by =
        "it has no later snapshot under its present rules; prune with the host's own machines, or "
        "give the host a retention";
  if (pruning.base == pruning.old_base) return finish();

  pruning.base_time = core::stamp_of(*journal, pruning.base).known();
  pruning.bytes = journal->bytes_before(pruning.base);
  if (options.is_dry_run) return pruning;
  if (new_snapshot) journal->put_snapshot(*new_snapshot);
  core::prune_to(*journal, pruning.base);
  return finish();
}

}  // namespace recount
