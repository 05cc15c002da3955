#include "engine/core/model/status_differ.hpp"

namespace recount::core {

void Differ::grow() const { transitions->reserve(2 * transitions->size() + 1); }

void Differ::appear(const StatusEntry& cell, bool is_coming) {
  const StatusEntry nothing{.name = cell.name, .category = cell.category};
  StatusEntry from = is_coming ? nothing : cell;
  const StatusEntry& to = is_coming ? cell : nothing;
  if (cell.category != StatusEntry::Category::condition) return update(from, to.number);
  const auto status = static_cast<std::int64_t>(cell.status);
  add({Aspect::condition, 0, cell.name}, is_coming ? absent : status, is_coming ? status : absent);
  update_details(from, to);
}

}  // namespace recount::core
