// The Journal functions that deal with the base, and delete the history before it.
#include "journal/journal.hpp"

#include <algorithm>
#include <ranges>

#include <fmt/core.h>

#include <recount/error.hpp>

#include "journal/base/values.hpp"

namespace recount::journal {

Base Journal::base_with_label() const {
  const std::scoped_lock lock(catalog_mutex_);
  return {base_, base_label_};
}

// Retries if another thread prunes further, and so deletes the snapshot, during the read.
Snapshot Journal::base_snapshot() const {
  for (;;) {
    const Sequence base = base_;
    if (std::optional<Snapshot> found = snapshot(base, base - 1)) return std::move(*found);
    if (base == base_)
      throw_damaged("the base at record", number(base), "it is missing or corrupt");
  }
}

void Journal::check_not_pruned(Sequence sequence) const {
  if (const Sequence base = base_; sequence < base) {
    throw PrunedError(
        fmt::format("{}: the requested history has been pruned; the journal starts at record {}",
                    name_, number(base)));
  }
}

Sequence Journal::prune_limit() const {
  Sequence limit = packed_;
  for (const Sequence position : cursors() | std::views::values) limit = std::min(limit, position);
  return limit;
}

// Returns the key ranges that pruning up to `base` erases. The frame that holds the first record
// after the base is kept whole. So are the attachments of that record's commit.
std::vector<Store::Range> Journal::ranges_before(Sequence base) const {
  const auto key_holding_next_record = [&](Table table) {
    const std::optional<Store::Entry> entry = store_->floor(table, number(base + 1));
    return entry ? entry->key : 0;
  };
  const std::uint64_t frame =
      base >= packed_ ? number(base + 1) : key_holding_next_record(Table::packed);
  return {{Table::packed, 0, frame},
          {Table::index, 0, frame},
          {Table::attachments, 0, key_holding_next_record(Table::attachments)},
          {Table::snapshots, 0, number(base)}};
}

std::uint64_t Journal::bytes_before(Sequence base) const {
  std::uint64_t bytes = 0;
  for (const Store::Range& range : ranges_before(base)) bytes += store_->size_of(range);
  return bytes;
}

std::uint64_t Journal::bytes_in(Table table) const {
  return store_->size_of({table, 0, number(Sequence::last)});
}

bool Journal::prune(Base to) {
  const Sequence base = to.sequence;
  start_writing();
  std::string body;
  put_varint(body, number(base));
  const Store::Write changes{.puts = {make_put(Table::base, 0, body + to.label)},
                             .erased = ranges_before(base)};
  // Flush first, so that the base snapshot gets its own SST file, and the RocksDB compaction below
  // does not rewrite it.
  run_or_mark_failed([this] { store_->reclaim({}); });
  {
    const std::scoped_lock lock(sync_mutex_);
    if (base <= base_ || (head_ != Sequence::none && base > prune_limit())) return false;
    {
      const std::scoped_lock label_lock(catalog_mutex_);
      base_label_ = std::move(to.label);
      base_ = base;
    }
    if (head_ == Sequence::none) head_ = packed_ = base;
    write(changes);
    sync_store(head_);
  }
  run_or_mark_failed([&] { store_->reclaim(changes.erased); });
  return true;
}

}  // namespace recount::journal
