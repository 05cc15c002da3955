#include "engine/core/admin/base_choice.hpp"

#include <algorithm>
#include <optional>

#include "engine/core/replay/recovery.hpp"
#include "engine/core/replay/ruleset_records.hpp"
#include "engine/core/storage/snapshot.hpp"

namespace recount::core {
namespace {

// Returns nothing unless `available` has the machine of every resource at that record, and those
// machines reproduce the records.
std::optional<journal::Snapshot> make_snapshot(const journal::Journal& journal,
                                               const Rules& available, Sequence sequence) try {
  Replay replay(journal, Rules());
  replay.seek(sequence);
  const Rules own = replay.state_store().ruleset.own_rules(available);
  for (const Resource* resource : replay.state_store().sorted_by_incarnation()) {
    if (own.find(replay.state_store().pool_of(*resource).name()) == nullptr) return std::nullopt;
  }
  if (!recover(replay, own, {.until = sequence}).plan.changed.empty()) return std::nullopt;
  return journal::Snapshot{.sequence = sequence, .bytes = save_snapshot(replay.state_store())};
} catch (const VersionError&) {
  return std::nullopt;
}

// Returns the last record after `snapshot` at which the state was rebuilt from the events before
// it, or `none`.
Sequence last_rebuild_after(const journal::Journal& journal, const journal::Snapshot& snapshot) {
  const SnapshotHeader header = read_header(snapshot.bytes);
  Sequence last{};
  if (header.host_rules) return last;
  for (const RulesetChange& change :
       read_ruleset_records(journal, header.ruleset, snapshot.sequence, journal.head())) {
    if (change.is_rebuild) last = change.sequence;
  }
  return last;
}

}  // namespace

BaseChoice choose_base(const journal::Journal& journal, const Rules& rules, Sequence wanted) {
  BaseChoice choice{.base = journal.base()};
  std::optional<journal::Snapshot> base = journal.snapshot(wanted, journal.base());
  if (!base || base->sequence < wanted) {
    if (std::optional<journal::Snapshot> exact = make_snapshot(journal, rules, wanted))
      base = choice.new_snapshots.emplace_back(std::move(*exact));
  }
  if (!base) return choice;
  // A rebuild cannot be repeated once its events are gone, so its result must be stored first.
  const Sequence rebuild = last_rebuild_after(journal, *base);
  if (rebuild != Sequence::none && !journal.snapshot(rebuild, rebuild - 1)) {
    std::optional<journal::Snapshot> result = make_snapshot(journal, rules, rebuild);
    if (!result) return {.base = journal.base()};
    choice.new_snapshots.push_back(std::move(*result));
  }
  choice.base = base->sequence;
  return choice;
}

}  // namespace recount::core
