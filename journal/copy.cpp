// Copies one journal's tables into another journal, for a backup.
#include <utility>

#include "journal/attachment_values.hpp"
#include "journal/base/values.hpp"
#include "journal/journal.hpp"

namespace recount::journal {
namespace {

// A writer may have stored entries after the source's head, which are not durable yet.
std::uint64_t last_key_of(Table table, const Journal& source) {
  if (table == Table::base) return number(Sequence::last);
  if (table == Table::cursors) return clock_note_key;
  return number(source.head());
}

}  // namespace

void Journal::copy_from(const Journal& source) {
  constexpr std::size_t batch_size = 4U << 20U;
  start_writing();
  Store::Write changes;
  std::size_t batched_bytes = 0;
  for (std::size_t index = 0; index < names(Table{}).size(); ++index) {
    const auto table = static_cast<Table>(index);
    if (table == Table::catalog) continue;
    const std::uint64_t last_key = last_key_of(table, source);
    source.store_->scan(table, 0, [&](std::uint64_t key, std::string_view value) {
      if (key > last_key) return false;
      changes.puts.push_back({table, {key, std::string(value)}});
      batched_bytes += value.size();
      if (batched_bytes >= batch_size) write(std::exchange(changes, {}));
      batched_bytes %= batch_size;
      return true;
    });
  }
  source.read_intact_attachment_indexes([&](const AttachmentIndex& index) {
    write({.puts = {attachment_index_put(index)}});
    return true;
  });
  for (std::uint64_t id = 0; const std::string& entry : source.catalog())
    changes.puts.push_back(make_put(Table::catalog, id++, entry));
  if (!source.import_note().empty())
    changes.puts.push_back(ImportState{.changes = 1, .note = source.import_note()}.to_put());
  write(changes);
  load();
  for (const auto& [name, position] : cursors()) {
    if (position > head_) put_cursor(name, head_);
  }
}

}  // namespace recount::journal
