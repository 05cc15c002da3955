// Implements `checkpoint` from recount/upkeep.hpp.
#include <fmt/core.h>

#include <recount/upkeep.hpp>

#include "engine/core/admin/open_journal.hpp"
#include "engine/core/deploy/deploy.hpp"
#include "engine/core/storage/journal_origin.hpp"
#include "engine/core/storage/snapshot.hpp"

namespace recount {
namespace {

// Returns the rules that wrote the last record. Throws VersionError unless `available` has the
// machine of every existing resource at the same revision.
Rules rules_at_head(const journal::Journal& journal, const Rules& available) {
  core::Replay recorded(journal, Rules());
  recorded.seek();
  const core::StateStore& state_store = recorded.state_store();
  Rules own = state_store.ruleset.own_rules(available);
  for (const core::Resource* resource : state_store.sorted_by_incarnation()) {
    const std::string& name = state_store.pool_of(*resource).name();
    const Definition* machine = own.find(name);
    const core::MachineLayout* layout = core::find_layout(state_store.host_rules, name);
    if (machine != nullptr && (layout == nullptr || layout->stores_like(*machine))) continue;
    const core::Ruleset::Machine* stored = state_store.ruleset.find(name);
    throw VersionError(fmt::format(
        "{}: a checkpoint needs the build that last wrote the journal, which has revision {} of "
        "{}; "
        "this build {}",
        journal.name(), stored != nullptr ? stored->revision : 0, name,
        available.find(name) == nullptr ? "lacks that machine" : "has other rules for it"));
  }
  return own;
}

}  // namespace

Sequence core::checkpoint_journal(journal::Journal& journal, const Rules& rules) {
  if (journal.head() == Sequence::none) return Sequence::none;
  const Rules own = rules_at_head(journal, rules);
  core::Replay replay(journal, own);
  replay.catalog().check_same_fields();
  const core::Recovered recovered = core::recover(replay, own);
  core::StateStore& state_store = replay.fold().state_store();
  const bool migrates = !state_store.host_rules &&
                        core::origin_of(journal, replay.catalog()) != core::JournalOrigin::capture;
  if (migrates) {
    state_store.host_rules = core::HostRules::of(own, std::nullopt);
  } else if (recovered.snapshot == journal.head()) {
    return journal.head();
  }
  journal.append({.replaced_catalog = replay.catalog().update_names()});
  journal.put_snapshot(
      {.sequence = journal.head(),
       .bytes = core::save_snapshot(state_store),
       .replaces = recovered.last_permanent ? recovered.snapshot : Sequence::none});
  return journal.head();
}

Sequence checkpoint(const std::filesystem::path& folder, const Rules& rules) {
  const auto journal = core::open_existing_for_writing(folder);
  const Sequence head = core::checkpoint_journal(*journal, rules);
  journal->close();
  return head;
}

}  // namespace recount
