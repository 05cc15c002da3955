#pragma once

// Looks up the resources that the next records address, while a replay folds earlier records.

#include <algorithm>
#include <cstddef>
#include <span>
#include <vector>

#include "engine/core/state/state_store.hpp"

namespace recount::core {

// Consecutive records address unrelated resources, so each record would cause two cache misses: one
// to look up the resource, and one to read it. The prefetcher starts both some records ahead of the
// fold. It changes no state.
//
// `target_of(index)` must return the incarnation that the record at that index addresses.
class TargetPrefetcher {
 public:
  // The store must outlive the prefetcher, and must not be replaced meanwhile.
  explicit TargetPrefetcher(const StateStore& state_store) : state_store_(&state_store) {}

  // Starts on a list of records, and returns a hint for each; see Fold::redo. From the `step` for
  // one record on, the hints are filled in for that record and the `distance` records after it.
  std::span<Resource* const> start(std::size_t count, auto target_of) {
    count_ = count;
    hints_.assign(count + distance, nullptr);
    look_up(0, target_of);
    for (Resource* hint : std::span(hints_).first(distance)) prefetch(hint);
    return std::span(hints_).first(count);
  }

  // Call it before each record is folded.
  [[gnu::always_inline]] void step(std::size_t index, auto target_of) {
    if (index % distance == 0) [[unlikely]]
      look_up(index + distance, target_of);
    prefetch(hints_[index + distance]);
  }

  static constexpr std::size_t distance = 16;

 private:
  // Looks up `distance` records, and prefetches what the next call will read.
  [[gnu::noinline]] void look_up(std::size_t first, auto target_of) {
    const std::size_t next = first + distance;
    for (std::size_t index = first; index < std::min(next, count_); ++index)
      hints_[index] = state_store_->find(target_of(index));
    for (std::size_t index = next; index < std::min(next + distance, count_); ++index)
      state_store_->prefetch_lookup(target_of(index));
  }

  const StateStore* state_store_;
  std::size_t count_ = 0;
  std::vector<Resource*> hints_;  // followed by `distance` null pointers
};

}  // namespace recount::core
