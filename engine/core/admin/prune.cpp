// Implements `prune` from recount/upkeep.hpp, for a journal that has no writer. A running engine
// prunes with `apply_retention` instead.
#include "engine/core/admin/prune.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "engine/core/admin/base_choice.hpp"
#include "engine/core/admin/open_journal.hpp"
#include "engine/core/storage/clock_note.hpp"
#include "engine/core/storage/index.hpp"
#include "engine/core/storage/retention.hpp"

namespace recount {
namespace {

using journal::Journal;

std::string explain_prune_limit(const Journal& journal, Sequence limit) {
  for (const auto& [name, position] : journal.cursors()) {
    if (position == limit)
      return fmt::format("the cursor \"{}\" is at record {}", name, number(position));
  }
  return {};
}

}  // namespace

Pruning prune(const std::filesystem::path& folder, const PruneOptions& options) {
  return core::prune_journal(folder, options, {});
}

Pruning core::prune_journal(const std::filesystem::path& folder, const PruneOptions& options,
                            const journal::AttachmentSelector& select) {
  const bool writes = !options.is_dry_run;
  const auto journal =
      writes ? open_existing_for_writing(folder) : Journal::open(folder, journal::Access::read);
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

  const core::BaseChoice choice = core::choose_base(*journal, options.rules, allowed);
  pruning.base = choice.base;
  if (pruning.base < allowed)
    pruning.held_by =
        "it has no later snapshot to start from; prune with the machines that wrote those records, "
        "or give the host a retention";
  if (pruning.base == pruning.old_base) return finish();

  pruning.base_time = core::stamp_of(*journal, pruning.base).known();
  pruning.bytes = journal->bytes_before(pruning.base);
  if (options.is_dry_run) return pruning;
  for (const journal::Snapshot& snapshot : choice.new_snapshots) journal->put_snapshot(snapshot);
  core::prune_to(*journal, pruning.base, select);
  return finish();
}

}  // namespace recount
