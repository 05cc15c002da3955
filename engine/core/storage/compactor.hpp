#pragma once

#include <cstdint>

#include "journal/journal.hpp"

namespace recount::core {

// How many records a packed frame has, give or take a half.
inline constexpr std::uint64_t packed_records = 4096;

[[nodiscard]] inline bool needs_packing(const journal::Journal& journal, Sequence durable) {
  return durable >= journal.packed() + packed_records;
}

// Turns the oldest commits that are not yet packed into one or more packed frames, each with its
// entry in the index. `durable` must be the end of a commit, and `needs_packing` must hold.
void pack_next(journal::Journal& journal, Sequence durable);

}  // namespace recount::core
