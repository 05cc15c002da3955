#pragma once

// One thread's share of a replay by partition.

#include <cstdint>
#include <exception>
#include <span>
#include <vector>

#include "engine/core/partition/chunk.hpp"
#include "engine/core/state/fold.hpp"

namespace recount::core {

// Folds the records of its own resources, and lets the time of all other records pass, so that each
// timer fires at the same record as in a replay on one thread. It is aligned so that two threads
// never write to one cache line.
class alignas(128) Partition {
 public:
  struct Work {
    const PartitionMap& map;
    bool has_same_rules = true;  // the records were written under the fold's rules
    bool sums_transitions = false;
    // The machines whose checksums are taken at each record that has checksums.
    std::span<const Definition* const> checksummed;
  };

  // The fold must outlive the partition.
  Partition(Fold& fold, std::size_t number) : fold_(&fold), number_(number) {}

  [[nodiscard]] StateStore& state_store() const { return fold_->state_store(); }

  // Folds the chunks in order, and replaces the results below. It stops at an error.
  void fold(std::span<const Chunk> chunks, const Work& work);

  TransitionSum replayed;
  bool has_applied_all = true;
  // For each record that has checksums, this partition's part of each machine's checksum.
  std::vector<std::uint32_t> checksums;
  std::exception_ptr error;
  Sequence error_at{};

 private:
  void fold_chunk(const Chunk& chunk);
  void select_own_records(const Chunk& chunk);
  void skip(std::span<const Record> records);
  void begin_record(Sequence sequence);
  void sum_transitions(Sequence sequence);
  void take_checksums();

  Fold* fold_;
  std::size_t number_;
  const Work* work_ = nullptr;
  std::vector<std::uint32_t> own_;  // the positions of its records in the chunk
  std::span<const FrameChecksum> later_checksums_;
  Encoder scratch_;
};

}  // namespace recount::core
