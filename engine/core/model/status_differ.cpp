#include "engine/core/model/status_differ.hpp"

namespace recount::core {

void StatusDiffer::grow() const { transitions->reserve(2 * transitions->size() + 1); }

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
