#pragma once

// Loads what the next records will touch into the processor's cache, while a replay folds others.

#include <boost/container/static_vector.hpp>

#include "engine/core/state/state_store.hpp"

namespace recount::core {

// An event for a linked resource reads that resource, its ancestors, and the heap memory of each.
// Every address on that path comes from an earlier read, so the fold alone would wait for one cache
// miss after another. The prefetcher follows the path ahead of the fold, one step for each record,
// and reads only what it prefetched a step earlier. It changes no state.
class CascadePrefetcher {
 public:
  // How many records ahead of the fold to call `step`. That covers a resource and two ancestors.
  static constexpr std::size_t distance = 6;

  // The store must outlive the prefetcher, and must not be replaced meanwhile.
  explicit CascadePrefetcher(const StateStore& state_store) : state_store_(&state_store) {}

  // Call it once for each record. `target` is the result of `StateStore::probe_cache` for the
  // record, and should have been passed to `prefetch` some records earlier.
  void step(const Record& record, const Resource* target) {
    if (target == nullptr || target->relations_base != nullptr || !is_idle_)
      advance(record, target);
  }

 private:
  // The limit also stops a resource with many ancestors from filling the cache.
  using Stage = boost::container::static_vector<const Resource*, 8>;

  void advance(const Record& record, const Resource* target);

  const StateStore* state_store_;
  Stage started_;        // only the start of these resources has been prefetched
  Stage loaded_;         // these have been prefetched whole, but not the memory that they point to
  bool is_idle_ = true;  // both stages are empty
};

}  // namespace recount::core
