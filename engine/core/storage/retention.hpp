#pragma once

// Decides how much history a Retention keeps, prunes the rest, and loads the base snapshot that
// takes the place of the pruned records.

#include <optional>

#include <recount/retention.hpp>

#include "engine/core/model/log.hpp"
#include "engine/core/state/state_store.hpp"
#include "journal/journal.hpp"

namespace recount::core {

// Loads the base snapshot of a pruned journal. Each machine's data is upgraded to the version that
// `rules` has, but the statuses are not recomputed. Throws DamageError, or VersionError if a
// machine cannot read its stored states or data.
[[nodiscard]] StateStore load_base(const journal::Journal& journal, const Rules& rules);

// Estimates the size that Retention::bytes limits: the frames, index, attachments and snapshots.
[[nodiscard]] std::uint64_t history_bytes(const journal::Journal& journal);
// Returns the last record that the retention allows to be pruned, or the current base if the
// journal is within the limits. It does not take cursors into account. Age is
// measured back from the last record, or from `age_limit` if that is earlier.
[[nodiscard]] Sequence last_expired_record(const journal::Journal& journal,
                                           const Retention& retention, Time age_limit);

// Returns the sequence of the newest snapshot, up to `latest` and the journal's prune limit, if
// that snapshot can become the base. In a capture, or among a host's records of format 1, a
// snapshot whose ruleset disagrees with `current` cannot: the current state was rebuilt under the
// new rules from the very events that pruning would delete.
[[nodiscard]] std::optional<Sequence> find_base_snapshot(const journal::Journal& journal,
                                                         Sequence latest, const Ruleset& current);

// Prunes up to `base`, where a snapshot must exist, and erases the pruned records from every file.
// Returns false, and prunes nothing, if a cursor has meanwhile been set before `base`. Call it from
// the thread that compacts the journal. `select` chooses the attachments that are kept.
bool prune_to(journal::Journal& journal, Sequence base,
              const journal::AttachmentSelector& select = {});
// Erases whatever the files still hold of the records up to the current base. A prune that was
// interrupted leaves such bytes behind, and so did every prune in format 1.
void finish_pruning(journal::Journal& journal);

// Prunes a running journal according to the retention. Pruning is expensive, so it does nothing
// unless at least an eighth of the records can be deleted.
void apply_retention(journal::Journal& journal, const Retention& retention, const Ruleset& current,
                     Time age_limit, const journal::AttachmentSelector& select, const Log& log);

}  // namespace recount::core
