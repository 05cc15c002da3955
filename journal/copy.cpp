// Copies one journal's tables into another journal, for a backup.
#include <utility>

#include "journal/journal.hpp"

namespace recount::journal {

void Journal::copy_from(const Journal& source) {
  constexpr std::size_t batch_size = 4U << 20U;
  start_writing();
  Store::Write changes;
  std::size_t batched_bytes = 0;
  for (std::size_t index = 0; index < names(Table{}).size(); ++index) {
    const auto table = static_cast<Table>(index);
    source.store_->scan(table, 0, [&](std::uint64_t key, std::string_view value) {
      // Stop at the source's head. A writer may have stored later entries that are not durable yet.
      if (table != Table::catalog && Sequence{key} > source.head()) return false;
      changes.puts.push_back({table, {key, std::string(value)}});
      batched_bytes += value.size();
      if (batched_bytes >= batch_size) write(std::exchange(changes, {}));
      batched_bytes %= batch_size;
      return true;
    });
  }
  write(changes);
  load();
  for (const auto& [name, position] : cursors()) {
    if (position > head_) put_cursor(name, head_);
  }
}

}  // namespace recount::journal
