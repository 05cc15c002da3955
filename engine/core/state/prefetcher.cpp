#include "engine/core/state/prefetcher.hpp"

#include <utility>

#include <recount/detail/prefetch.hpp>

namespace recount::core {

inline void CascadePrefetcher::add(const Resource& resource) {
  if (end_ - first_ == capacity) return;
  __builtin_prefetch(&resource.scheduled_deadline);
  __builtin_prefetch(&resource.first_parent);
  __builtin_prefetch(&resource.machine);
  queue_[end_++ % capacity] = &resource;
}

// A resource may be destroyed between two steps. Its slot then holds an empty Resource.
void CascadePrefetcher::advance(const Resource* target) {
  const std::size_t first_new = std::exchange(first_new_, end_);
  for (; first_ != first_new; ++first_) {
    const Resource& resource = *queue_[first_ % capacity];
    if (resource.instance == nullptr) continue;
    resource.instance->prefetch_heap();
    // A parent is told the name of the child that changed.
    if (resource.first_parent != nullptr) __builtin_prefetch(resource.name.name.data());
  }
  for (std::size_t next = first_new; next != first_new_; ++next) {
    const Resource& resource = *queue_[next % capacity];
    if (resource.machine == nullptr) continue;
    if (resource.first_parent != nullptr) add(*resource.first_parent);
    // From the last part of the name to the end of the instance.
    const char* start = reinterpret_cast<const char*>(&resource.name.name);
    const char* end = reinterpret_cast<const char*>(resource.instance) + resource.machine->size;
    detail::prefetch_bytes(start, static_cast<std::size_t>(end - start));
  }
  if (target != nullptr && target->relations_base != nullptr) add(*target);
}

}  // namespace recount::core
