#include "engine/core/state/prefetcher.hpp"

#include <recount/detail/prefetch.hpp>

namespace recount::core {

// A resource may be destroyed between two steps. Its slot then holds an empty Resource.
void CascadePrefetcher::advance(const Record& record, const Resource* target) {
  Stage parents;
  const auto start = [&](const Resource* resource) {
    if (parents.size() == Stage::static_capacity - 1) return;
    __builtin_prefetch(&resource->machine);
    __builtin_prefetch(&resource->relations_base);
    parents.push_back(resource);
  };
  for (const Resource* resource : loaded_) {
    if (resource->instance != nullptr) resource->instance->prefetch_heap();
    detail::HeapPrefetcher()(resource->name.name);
    for (const Resource* parent : resource->parents()) start(parent);
  }
  if (record.type == RecordType::tick) {
    if (const auto next = state_store_->next_deadline()) start(next->resource);
  }
  if (target != nullptr && target->relations_base != nullptr) started_.push_back(target);
  for (const Resource* resource : started_) {
    __builtin_prefetch(&resource->relations().parents);
    detail::prefetch_bytes(
        resource, sizeof(Resource) + (resource->machine != nullptr ? resource->machine->size : 0));
  }
  loaded_ = started_;
  started_ = parents;
  is_idle_ = loaded_.empty() && started_.empty();
}

}  // namespace recount::core
