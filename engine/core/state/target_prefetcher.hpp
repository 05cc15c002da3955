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

  // Starts on a list of records, and returns a hint for each; see Fold::redo. After the `step` for
  // a record, the hints are filled in for that record and for the `distance` records after it.
  std::span<Resource* const> start(std::size_t count, auto target_of) {
    hints_.resize(count);
    for (std::size_t index = 0; index < std::min(count, distance); ++index)
      look_up(index, target_of);
    return hints_;
  }

  // Call it before each record is folded.
  [[gnu::always_inline]] void step(std::size_t index, auto target_of) {
    if (index + 2 * distance < hints_.size()) [[likely]]
      state_store_->prefetch_lookup(target_of(index + 2 * distance));
    if (index + distance < hints_.size()) [[likely]]
      look_up(index + distance, target_of);
  }

  static constexpr std::size_t distance = 12;

 private:
  [[gnu::always_inline]] void look_up(std::size_t index, auto target_of) {
    prefetch(hints_[index] = state_store_->find(target_of(index)));
  }

  const StateStore* state_store_;
  std::vector<Resource*> hints_;
};

}  // namespace recount::core
