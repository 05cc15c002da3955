#pragma once

// Folds a long run of records on several threads. See "Replay by partition" in
// docs/architecture.md.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>

#include "engine/core/state/fold.hpp"
#include "engine/core/storage/frame.hpp"
#include "journal/journal.hpp"

namespace recount::core {

// When and how a replay uses several threads. Only tests change anything but `threads`.
struct Partitioning {
  std::size_t threads = 1;
  // Whether to use the threads even where dividing the state costs more than it gains.
  bool is_forced = false;
  std::uint64_t records_in_chunk = 3000;  // a chunk ends with the frame that reaches this number
  std::size_t chunks_per_thread = 16;     // in one round
  // Removed resources are dropped from the PartitionMap only if there are more than this.
  std::size_t removed_resources_kept = 100'000;
};

// What a replay by partition folds, and what it compares with the journal.
struct PartitionedRun {
  // Receives a record's stored checksums, and the replayed checksum of each machine that the
  // journal uses. Returns whether they agree.
  using ChecksumCheck =
      std::function<bool(std::span<const FrameChecksum>, std::span<const Definition* const>,
                         std::span<const std::uint32_t>)>;

  const journal::Journal& journal;
  const Rules& rules;  // these two are the fold's
  const Catalog& catalog;
  Sequence until{};
  bool has_same_rules = true;  // the records were written under the fold's rules
  // If this is set, each record must apply, and give its recorded transitions.
  ChecksumCheck check_checksums;
  // If false, `check_checksums` is still called, but with no machines.
  bool computes_checksums = false;
};

// Moves the fold forward by as many records as can usefully be folded on several threads, which may
// be none. It stops before `until`, before a ruleset record, and before records that cannot be
// read. The caller folds the rest on one thread, and so reports any damage.
//
// Returns false if a comparison fails, and throws the error of the earliest record whose fold
// throws. In both cases the state must be discarded.
[[nodiscard]] bool replay_by_partition(Fold& fold, const PartitionedRun& run,
                                       const Partitioning& partitioning);

}  // namespace recount::core
