#pragma once

// Chooses the snapshot to which a journal without a writer is pruned.

#include <vector>

#include <recount/rules.hpp>

#include "journal/journal.hpp"

namespace recount::core {

struct BaseChoice {
  Sequence base{};  // the journal's present base, if it cannot be pruned
  // The snapshots that must be stored before the journal is pruned.
  std::vector<journal::Snapshot> new_snapshots;
};

// Returns the latest base up to `wanted`. That is `wanted` itself if `rules` has the machines that
// wrote that record, and otherwise an existing snapshot, of any rules.
[[nodiscard]] BaseChoice choose_base(const journal::Journal& journal, const Rules& rules,
                                     Sequence wanted);

}  // namespace recount::core
