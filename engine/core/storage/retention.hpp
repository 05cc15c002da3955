#pragma once

// The snapshot that stands for the records that have been pruned.

#include <optional>

#include <recount/retention.hpp>

#include "engine/core/state/state_store.hpp"
#include "journal/journal.hpp"

namespace recount::core {

// Its data is upgraded to these rules, but its statuses are as they were. Throws DamageError, and
// VersionError if a machine cannot take it.
[[nodiscard]] StateStore load_base(const journal::Journal& journal, const Rules& rules);

// What a retention counts.
[[nodiscard]] std::uint64_t history_bytes(const journal::Journal& journal);
// The last record that the retention has no need of.
[[nodiscard]] Sequence last_expired_record(const journal::Journal& journal,
                                           const Retention& retention);

// The last snapshot up to there that can be the base. One from before a change of rules cannot: the
// present state was rebuilt from the events that it would replace.
[[nodiscard]] std::optional<Sequence> find_base_snapshot(const journal::Journal& journal,
                                                         Sequence latest, const Ruleset& current);

// Returns false if a cursor has come in its way.
bool prune_to(journal::Journal& journal, Sequence base);

// For a live journal: prunes if enough can go to be worth the work.
void apply_retention(journal::Journal& journal, const Retention& retention, const Ruleset& current);

}  // namespace recount::core
