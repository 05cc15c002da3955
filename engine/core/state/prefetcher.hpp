#pragma once

// Loads what the next records will touch into the processor's cache, while a replay folds others.

#include <array>
#include <cstddef>

#include "engine/core/state/resource.hpp"

namespace recount::core {

// An event for a linked resource reads that resource, its ancestors, and the heap memory of each.
// Every address on that path comes from an earlier read, so the fold alone would wait for one cache
// miss after another. The prefetcher follows the path ahead of the fold, one step for each record,
// and reads only what it prefetched a step earlier. It changes no state.
class CascadePrefetcher {
 public:
  // How many records ahead of the fold to call `step`. That covers a resource and two ancestors.
  static constexpr std::size_t distance = 5;

  // Call it once for each record, with the record's resource or null. The resource should have been
  // passed to `prefetch` some records earlier. The prefetcher must not outlive its StateStore.
  void step(const Resource* target) {
    if ((target != nullptr && target->relations_base != nullptr) || first_ != end_) advance(target);
  }

 private:
  // The limit also stops a resource with many ancestors from filling the cache.
  static constexpr std::size_t capacity = 16;

  void advance(const Resource* target);
  void add(const Resource& resource);

  // A ring, in which the resources from `first_` to `first_new_` have been prefetched, but not the
  // memory that they point to. Of those from there to `end_`, only the start has been prefetched.
  std::array<const Resource*, capacity> queue_{};
  std::size_t first_ = 0;
  std::size_t first_new_ = 0;
  std::size_t end_ = 0;
};

}  // namespace recount::core
