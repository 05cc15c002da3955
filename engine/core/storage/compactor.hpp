#pragma once

#include <cstdint>

#include "journal/journal.hpp"

namespace recount::core {

// How many records a packed frame has, give or take a half.
inline constexpr std::uint64_t records_per_packed_frame = 4096;

[[nodiscard]] inline bool needs_compaction(const journal::Journal& journal, Sequence durable) {
  return durable >= journal.packed() + records_per_packed_frame;
}

// Turns the oldest commits that are not yet packed into one or more packed frames, each with its
// entry in the index. `durable` must be the end of a commit, and `needs_compaction` must hold.
void compact_next(journal::Journal& journal, Sequence durable);

}  // namespace recount::core
