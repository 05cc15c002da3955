#include "engine/core/model/status_differ.hpp"

namespace recount::core {

// Growing the list is left to another function, so that this one needs no stack frame.
[[gnu::flatten]] void StatusDiffer::add(StatusField field, std::int64_t from, std::int64_t to) {
  if (transitions->size() == transitions->capacity()) [[unlikely]]
    return grow_and_add(field, from, to);
  transitions->emplace_back(resource_, *cause_, *stamp_, view_, field, from, to);
}

[[gnu::noinline]] void StatusDiffer::grow_and_add(StatusField field, std::int64_t from,
                                                  std::int64_t to) {
  transitions->emplace_back(resource_, *cause_, *stamp_, view_, field, from, to);
}

void StatusDiffer::add_or_remove(const StatusEntry& entry, bool is_added) {
  const StatusEntry nothing{.name = entry.name, .category = entry.category};
  StatusEntry from = is_added ? nothing : entry;
  const StatusEntry& to = is_added ? entry : nothing;
  if (entry.category != StatusEntry::Category::condition) return update(from, to.number);
  const auto status = static_cast<std::int64_t>(entry.status);
  add({Aspect::condition, 0, entry.name}, is_added ? absent : status, is_added ? status : absent);
  update_details(from, to);
}

}  // namespace recount::core
