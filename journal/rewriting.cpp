// The Journal functions that replace parts of the history, and that let a shared log do the same.
#include <algorithm>
#include <set>
#include <utility>

#include "journal/attachment_values.hpp"
#include "journal/frame_values.hpp"
#include "journal/journal.hpp"

namespace recount::journal {
namespace {

constexpr std::array history_tables{Table::base,    Table::packed,      Table::index,
                                    Table::commits, Table::attachments, Table::snapshots};

// Returns the pairs of a number and an attachment in `body`, without those that are erased.
std::string remaining_attachments(std::string_view body, Sequence offset,
                                  const AttachmentVisitor& is_erased) {
  std::string remaining;
  for (ByteReader reader(body); !reader.rest().empty();) {
    const std::uint64_t position = reader.varint();
    const std::string_view bytes = reader.bytes();
    if (is_erased(offset + position, bytes)) continue;
    put_varint(remaining, position);
    put_bytes(remaining, bytes);
  }
  return remaining;
}

}  // namespace

void Journal::Rewrite::replace_frame(Sequence first, const PackedFrame& frame) {
  changes_.puts.push_back(frame_put(Table::packed, first, frame));
  changes_.puts.push_back(make_put(Table::index, number(first), frame.index));
}

void Journal::Rewrite::replace_snapshot(const Snapshot& snapshot) {
  changes_.puts.push_back(snapshot_put(snapshot));
}

void Journal::Rewrite::replace_catalog_entry(std::uint64_t id, std::string entry) {
  changes_.puts.push_back(make_put(Table::catalog, id, entry));
  catalog_[id] = std::move(entry);
}

// The attachments that a prune has kept follow the base's sequence, and count from record 0.
void Journal::Rewrite::erase_attachments(const AttachmentVisitor& is_erased) {
  bool has_erased = false;
  for (const Table table : {Table::base, Table::attachments}) {
    journal_->store_->scan(table, 0, [&](std::uint64_t key, std::string_view value) {
      if (key == 0) return true;
      ByteReader entry(checked_body(key, value));
      std::string start;
      if (table == Table::base) put_varint(start, entry.varint());
      const std::string body = decompress(entry.rest());
      const std::string remaining =
          remaining_attachments(body, Sequence{table == Table::base ? 0 : key}, is_erased);
      if (remaining.size() == body.size()) return true;
      has_erased = true;
      if (remaining.empty()) changes_.erased.push_back({table, key, key + 1});
      if (!remaining.empty())
        changes_.puts.push_back(make_put(table, key, start + compress(remaining)));
      return true;
    });
  }
  if (has_erased)
    changes_.erased.push_back({Table::snapshots, attachment_index_keys, number(Sequence::last)});
}

void Journal::Rewrite::finish(Sequence record) {
  Journal& journal = *journal_;
  const auto change_store = [&] {
    {
      const std::scoped_lock lock(journal.catalog_mutex_);
      journal.write(changes_);
      for (const auto& [id, entry] : catalog_) journal.catalog_.at(id) = entry;
      ++journal.rewrites_;
    }
    journal.reclaim_history();
  };
  journal.start_writing();
  if (journal.replicator_ == nullptr) return change_store();
  journal.replicator_->rewrite(changes_, record, change_store);
  journal.replicator_->delete_all_unused();
}

std::uint64_t Journal::rewrites() const {
  const std::scoped_lock lock(catalog_mutex_);
  return rewrites_;
}

void Journal::reclaim_history() {
  {
    const std::scoped_lock lock(sync_mutex_);
    sync_store(head_);
  }
  std::vector<Store::Range> ranges;
  ranges.reserve(history_tables.size());
  for (const Table table : history_tables) ranges.push_back({table, 0, number(Sequence::last)});
  run_or_mark_failed([&] { store_->reclaim(ranges); });
}

void Journal::erase_replaced() {
  start_writing();
  reclaim_history();
  if (replicator_ != nullptr) replicator_->delete_all_unused();
}

// The indexes of attachments are left out, since a reader can do without them.
std::vector<Store::Put> Journal::history_after(const Store::Write& changes, Sequence head) const {
  const auto is_history = [&](Table table, std::uint64_t key) {
    return std::ranges::count(history_tables, table) > 0 &&
           (table == Table::base || Sequence{key} <= head) &&
           std::ranges::none_of(changes.erased, [&](const Store::Range& range) {
             return range.table == table && range.first <= key && key < range.end;
           });
  };
  std::vector<Store::Put> history;
  std::set<std::pair<Table, std::uint64_t>> replaced;
  for (const Store::Put& put : changes.puts) {
    replaced.emplace(put.table, put.entry.key);
    if (is_history(put.table, put.entry.key)) history.push_back(put);
  }
  for (const Table table : history_tables) {
    store_->scan(table, 0, [&](std::uint64_t key, std::string_view value) {
      if (is_history(table, key) && !replaced.contains({table, key}))
        history.push_back({table, {key, std::string(value)}});
      return table == Table::base || Sequence{key} <= head;
    });
  }
  return history;
}

void Journal::store_history(std::vector<Store::Put> history) {
  start_writing();
  write({.puts = std::move(history)});
  if (head_ == Sequence::none) load_extent();
}

}  // namespace recount::journal
