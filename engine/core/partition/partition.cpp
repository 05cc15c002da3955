#include "engine/core/partition/partition.hpp"

#include <tuple>

#include <recount/detail/prefetch.hpp>

#include "engine/core/state/prefetcher.hpp"
#include "engine/core/state/target_prefetcher.hpp"

namespace recount::core {

void Partition::fold(std::span<const Chunk> chunks, const Work& work) try {
  work_ = &work;
  replayed = {};
  checksums.clear();
  for (const Chunk& chunk : chunks) {
    if (!chunk.records.empty()) fold_chunk(chunk);
  }
} catch (...) {
  error = std::current_exception();
}

inline void Partition::begin_record(Sequence sequence) {
  while (!later_checksums_.empty() && later_checksums_.front().sequence < sequence)
    take_checksums();
  error_at = sequence;
}

inline void Partition::sum_transitions(Sequence sequence) {
  if (!work_->sums_transitions) return;
  TransitionSum sum;
  for (const Transition& transition : fold_->transitions())
    sum.add(sequence, transition.subject, transition.field, transition.to, state_store().strings);
  replayed += sum;
}

// The records of other partitions matter only for their times. Unless a timer is due within the
// chunk, the next record of its own brings this partition to the right time.
void Partition::fold_chunk(const Chunk& chunk) {
  const std::span<const Record> records = chunk.records;
  state_store().sweep_unused_strings();
  later_checksums_ =
      work_->checksummed.empty() ? std::span<const FrameChecksum>() : chunk.checksums;
  select_own_records(chunk);
  const auto needs_every_time = [&] {
    return chunk.has_unknown_time || state_store().has_timer_due(chunk.latest);
  };
  const std::span<const std::uint32_t> own = own_;
  const auto target_of = [own, targets = chunk.targets](std::size_t index) {
    return targets[own[index]];
  };
  TargetPrefetcher targets(state_store());
  CascadePrefetcher cascades;
  const std::span<Resource* const> hints = targets.start(own.size(), target_of);
  std::size_t next = 0;
  for (std::size_t index = 0; index < own.size(); ++index) {
    targets.step(index, target_of);
    // Another core may have decoded the chunk.
    if (const std::size_t ahead = index + 2 * CascadePrefetcher::distance; ahead < own.size())
      detail::prefetch_bytes(&records[own[ahead]], sizeof(Record));
    if (const std::size_t ahead = index + CascadePrefetcher::distance; ahead < own.size()) {
      __builtin_prefetch(records[own[ahead]].payload.data());
      cascades.step(hints[ahead]);
    }
    const std::size_t position = own[index];
    if (needs_every_time()) skip(records.subspan(next, position - next));
    const Record& record = records[position];
    begin_record(record.sequence);
    if (work_->has_same_rules) {
      has_applied_all = fold_->redo(record, hints[index]) && has_applied_all;
    } else {
      std::ignore = fold_->try_apply(record);
      fold_->accept(record);
    }
    sum_transitions(record.sequence);
    next = position + 1;
  }
  if (next < records.size()) skip(needs_every_time() ? records.subspan(next) : records.last(1));
  while (!later_checksums_.empty()) take_checksums();
}

// Which partition a record belongs to cannot be predicted, so the loop has no branch on it.
void Partition::select_own_records(const Chunk& chunk) {
  own_.resize(chunk.targets.size());
  std::size_t count = 0;
  for (std::uint32_t position = 0; const Incarnation target : chunk.targets) {
    own_[count] = position++;
    const std::size_t partition = work_->map.partition_of(target);
    count += (target == Chunk::every_partition ? number_ : partition) == number_ ? 1 : 0;
  }
  own_.resize(count);
}

void Partition::skip(std::span<const Record> records) {
  for (const Record& record : records) {
    begin_record(record.sequence);
    fold_->skip(record);
    sum_transitions(record.sequence);
  }
}

// Takes the checksums for the first record in `later_checksums_`.
void Partition::take_checksums() {
  take_checksums_of_first_record(later_checksums_);
  state_store().update_checksums(scratch_);
  for (const Definition* machine : work_->checksummed) {
    const ResourcePool* pool = state_store().pool_of(*machine);
    checksums.push_back(pool != nullptr ? pool->checksum : 0);
  }
}

}  // namespace recount::core
