#pragma once

// A run of consecutive records that is read and decoded once, for all the partitions of a replay.

#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "engine/core/partition/partition_map.hpp"
#include "engine/core/partition/transition_sum.hpp"
#include "engine/core/storage/frame.hpp"
#include "journal/journal.hpp"

namespace recount::core {

// A copy of one packed frame or of many small frames, and what `decode` finds in them. A chunk is
// reused, so that it allocates little.
class Chunk {
 public:
  // The target of a record that every partition folds.
  static constexpr Incarnation every_partition = Sequence::last;

  struct Decoding {
    const Catalog& catalog;
    Sequence first{};  // records before `first` and after `last` are left out
    Sequence last{};
    bool sums_transitions = false;
  };

  // Forgets the frames. Call it before adding others.
  void clear();
  // Copies the frame, which must follow the frame that was added last.
  void add(const journal::Frame& frame);
  [[nodiscard]] bool is_full(std::uint64_t most_records) const;

  // Sets the public members. It stops before a ruleset record. A damaged chunk has no records.
  void decode(const Decoding& how);

  std::span<const Record> records;
  std::span<const Incarnation> targets;  // for each record, the resource that decides its partition
  std::vector<Join> joins;
  std::vector<FrameChecksum> checksums;
  TransitionSum recorded;
  Time latest{};  // of the records
  bool has_unknown_time = false;
  bool is_cut_short = false;  // at a ruleset record or at damage

 private:
  struct StoredFrame {
    Sequence first{};
    std::uint64_t records = 0;
    std::size_t offset = 0;  // in `bytes_`
    std::size_t event_bytes = 0;
    std::size_t transition_bytes = 0;
  };

  void decode_records(const Decoding& how);
  void sum_transitions(const Catalog& catalog);
  void find_targets();
  [[nodiscard]] std::uint64_t record_count() const;
  [[nodiscard]] journal::Frame view_of(const StoredFrame& frame) const;

  std::string bytes_;
  std::vector<StoredFrame> frames_;
  // These two only grow, because clearing them would cost as much as filling them.
  std::vector<Record> all_records_;
  std::vector<Incarnation> all_targets_;
};

}  // namespace recount::core
