#pragma once

// Compaction merges small commits into large packed frames, and indexes those frames. Without it,
// reading one RocksDB key for each small commit would cost more than folding the records.

#include <cstdint>
#include <optional>

#include "journal/journal.hpp"

namespace recount::core {

// The target number of records in a packed frame. The actual number varies, because a packed frame
// is built from whole commits.
inline constexpr std::uint64_t records_per_packed_frame = 4096;

// Whether enough records are durable, and not yet packed, to fill a packed frame.
[[nodiscard]] inline bool needs_compaction(const journal::Journal& journal, Sequence durable) {
  return durable >= journal.packed() + records_per_packed_frame;
}

// Replaces the oldest commits with one or more packed frames, and adds an index entry for each
// packed frame. It stops at the latest after the commit that holds the record `durable`, which must
// be durable, or part of the running import, and not packed yet. Only one thread at a time may
// compact a journal.
void compact_next(journal::Journal& journal, Sequence durable);

// If one frame holds both `base` and later records, returns those later records as a packed frame.
[[nodiscard]] std::optional<journal::PackedFrame> rest_of_frame_after(
    const journal::Journal& journal, Sequence base);

}  // namespace recount::core
