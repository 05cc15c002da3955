#include "engine/core/replay/past.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "engine/core/replay/recovery.hpp"
#include "engine/core/storage/data_reader.hpp"
#include "engine/core/storage/snapshot.hpp"

namespace recount::core {
namespace {

// Returns the first snapshot after the record, if it was taken under the same ruleset.
std::optional<Sequence> next_snapshot(const journal::Journal& journal, const StateStore& state) {
  const std::optional<journal::Snapshot> next = journal.snapshot_from(state.head + 1);
  if (!next || read_header(next->bytes).ruleset != state.ruleset) return std::nullopt;
  return next->sequence;
}

// Where records have no checksums, a changed action can match every transition and still
// compute other data. The next snapshot is the only evidence against that.
void check_against_next_snapshot(const Replay& past, const Rules& rules, const Recovered& found) {
  const journal::Journal& journal = past.journal();
  const std::optional<Sequence> next = next_snapshot(journal, past.state_store());
  if (!next) return;
  Replay replayed(journal, rules);
  Replay loaded(journal, rules);
  recover(replayed, rules, {.until = *next, .latest_snapshot = past.state_store().head});
  const DataLayouts layouts = recover(loaded, rules, {.until = *next}).data_layouts;
  for (const Definition* machine : found.plan.changed) {
    const ResourcePool* pool = loaded.state_store().pool_of(*machine);
    const auto layout = layouts.find(machine->name);
    if (pool == nullptr || layout == layouts.end()) continue;
    const OldFields old_fields(layout->second, *machine);
    pool->for_each([&](const Resource& stored) {
      const Resource* computed = replayed.state_store().find(stored.incarnation);
      if (computed != nullptr &&
          old_fields.are_equal_in_both(encoded_data(*computed), encoded_data(stored)))
        return;
      throw VersionError(
          fmt::format("{}: this build does not arrive at the data that {} had at record {}; only "
                      "the build that "
                      "wrote the earlier records can compute their data",
                      journal.name(), to_string(stored.name), number(*next)));
    });
  }
}

// Leaves out the machines that cannot be run from the snapshot before the record up to that record.
Rules replayable(const Rules& rules, const Replay& replay, Sequence sequence) {
  const journal::Journal& journal = replay.journal();
  if (replay.catalog().not_replayable(journal.base(), sequence).empty()) return rules;
  const auto snapshot = journal.snapshot(sequence, journal.base());
  return Ruleset::of(rules).own_rules(
      rules,
      replay.catalog().not_replayable(snapshot ? snapshot->sequence : journal.base(), sequence));
}

std::unique_ptr<Replay> recover_checked(const journal::Journal& journal, const Rules& all_rules,
                                        Sequence sequence) {
  auto replay = std::make_unique<Replay>(journal, all_rules);
  const Rules rules = replayable(all_rules, *replay, sequence);
  const Recovered found = recover(*replay, rules, {.until = sequence});
  if (found.records_without_checksums > 0 && !found.plan.changed.empty())
    check_against_next_snapshot(*replay, rules, found);
  return replay;
}

}  // namespace

std::unique_ptr<Replay> recover_past(const journal::Journal& journal, const Rules& rules,
                                     Sequence sequence) try {
  return recover_checked(journal, rules, sequence);
} catch (const VersionError&) {
  Rules own = Rules().limit_threads(rules.threads());
  for (const Definition* machine : rules.machines()) {
    if (std::ranges::none_of(Rules().add(*machine).machines(), &Definition::is_built_in))
      own.add(*machine);
  }
  Replay recorded(journal, Rules());
  recorded.seek(sequence);
  const Ruleset& ruleset = recorded.state_store().ruleset;
  const auto is_changed_parent = [&](const Definition* machine) {
    return !machine->is_built_in && own.find(machine->name) == nullptr && !ruleset.has(*machine);
  };
  const auto is_revised_built_in = [&](const Definition* machine) {
    return machine->is_built_in && !ruleset.has(*machine);
  };
  if (std::ranges::any_of(rules.machines(), is_changed_parent) ||
      std::ranges::none_of(rules.machines(), is_revised_built_in))
    throw;
  return recover_checked(journal, own, sequence);
}

}  // namespace recount::core
