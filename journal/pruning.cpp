// The Journal functions that deal with the base, and delete the history before it.
#include "journal/journal.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

#include <fmt/core.h>

#include <recount/error.hpp>

#include "journal/base/compression.hpp"
#include "journal/base/values.hpp"

namespace recount::journal {

namespace {

// The indexes that cover any record up to `base`.
Store::Range attachment_indexes_through(Sequence base) {
  return {Table::snapshots, attachment_index_keys, attachment_index_keys + number(base + 1)};
}

}  // namespace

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
  Sequence limit = head_;
  for (const Sequence position : cursors() | std::views::values) limit = std::min(limit, position);
  const std::scoped_lock lock(catalog_mutex_);
  for (const std::weak_ptr<const Sequence>& hold : holds_) {
    if (const auto held = hold.lock()) limit = std::min(limit, *held);
  }
  return limit;
}

// A prune compares its base with the limit, and sets the base, under `sync_mutex_`.
std::shared_ptr<const void> Journal::hold(Sequence sequence) {
  const std::scoped_lock lock(sync_mutex_, catalog_mutex_);
  check_not_pruned(sequence);
  std::erase_if(holds_, [](const auto& hold) { return hold.expired(); });
  auto hold = std::make_shared<const Sequence>(sequence);
  holds_.push_back(hold);
  return hold;
}

// Returns the key ranges of the entries that hold nothing after `base`. Commits that have been
// packed are among them, because their bytes stay on disk until RocksDB compacts them.
std::vector<Store::Range> Journal::ranges_before(Sequence base) const {
  const auto key_holding_next_record = [&](Table table) -> std::uint64_t {
    if (base >= head_) return number(base + 1);
    const std::optional<Store::Entry> entry = store_->floor(table, number(base + 1));
    return entry ? entry->key : 0;
  };
  const Sequence packed = packed_;
  const std::uint64_t frame =
      base >= packed ? number(base + 1) : key_holding_next_record(Table::packed);
  return {{Table::packed, 0, frame},
          {Table::index, 0, frame},
          {Table::commits, 0,
           base > packed ? key_holding_next_record(Table::commits) : number(packed + 1)},
          {Table::attachments, 0, key_holding_next_record(Table::attachments)},
          {Table::snapshots, 0, number(base)},
          attachment_indexes_through(base)};
}

std::uint64_t Journal::bytes_before(Sequence base) const {
  std::uint64_t bytes = 0;
  for (const Store::Range& range : ranges_before(base)) bytes += store_->size_of(range);
  return bytes;
}

void Journal::flush() {
  start_writing();
  run_or_mark_failed([this] { store_->reclaim({}); });
}

std::uint64_t Journal::bytes_in(Table table) const {
  const std::uint64_t end = std::min(number(last_visible_), attachment_index_keys - 2) + 1;
  const std::uint64_t bytes = store_->size_of({table, 0, end});
  // The indexes of attachments count as part of the index, although they are in another table.
  return table == Table::index
             ? bytes + store_->size_of(attachment_indexes_through(Sequence{end - 1}))
             : bytes;
}

// Whether the record after `base` is the first of a frame, or is the first that `rest` replaces.
bool Journal::is_split_at(Sequence base, const std::optional<PackedFrame>& rest) const {
  if (base >= packed_) return base == packed_ && !rest;
  bool is_split = false;
  read(base + 1, [&](const Frame& frame) {
    is_split = rest ? base + rest->records == frame.last() : frame.first == base + 1;
    return false;
  });
  return is_split;
}

bool Journal::read_kept_attachments(Sequence base, const AttachmentVisitor& visit) const {
  bool continues = true;
  store_->scan(Table::base, 1, [&](std::uint64_t key, std::string_view value) {
    if (key == 0) return true;
    std::string body;
    std::vector<std::pair<Sequence, std::string_view>> attachments;
    try {
      ByteReader entry(checked_body(key, value));
      if (Sequence{entry.varint()} != base) return true;
      body = decompress(entry.rest());
      for (ByteReader reader(body); !reader.rest().empty();) {
        const Sequence sequence{reader.varint()};
        attachments.emplace_back(sequence, reader.bytes());
      }
    } catch (const DamageError& error) {
      throw_damaged("the attachments of the base at key", key, error.what());
    }
    continues = std::ranges::all_of(attachments, [&](const auto& attachment) {
      return visit(attachment.first, attachment.second);
    });
    return continues;
  });
  return continues;
}

// The new entries get higher keys than those that they replace, so that one write can store the
// former and erase the latter.
void Journal::replace_kept_attachments(Sequence base, const AttachmentSelector& select,
                                       Store::Write& changes) const {
  constexpr std::size_t entry_size = 2U << 20U;
  if (base == base_) {
    // Erase the replaced entries again, in case the prune that replaced them was interrupted.
    std::uint64_t first_kept = number(Sequence::last);
    store_->scan(Table::base, 1, [&](std::uint64_t key, std::string_view /*value*/) {
      if (key > 0) first_kept = key;
      return key == 0;
    });
    changes.erased.push_back({Table::base, 1, first_kept});
    return;
  }
  const std::optional<Store::Entry> last = store_->floor(Table::base, number(Sequence::last));
  std::uint64_t key = (last ? last->key : 0) + 1;
  changes.erased.push_back({Table::base, 1, key});
  std::string body;
  const auto add_entry = [&] {
    std::string entry;
    put_varint(entry, number(base));
    changes.puts.push_back(make_put(Table::base, key++, entry + compress(std::exchange(body, {}))));
  };
  if (select) {
    select(*this, base, [&](Sequence sequence, std::string_view bytes) {
      put_varint(body, number(sequence));
      put_bytes(body, bytes);
      if (body.size() >= entry_size) add_entry();
      return true;
    });
  }
  if (!body.empty()) add_entry();
}

bool Journal::prune(Base to, const std::optional<PackedFrame>& rest,
                    const AttachmentSelector& select) {
  const Sequence base = to.sequence;
  if (base == Sequence::none || base < base_) return false;
  if (head_ != Sequence::none && !is_split_at(base, rest)) {
    throw UsageError(fmt::format("{}: cannot prune up to record {}: no packed frame ends there",
                                 name_, number(base)));
  }
  // The base is going to be the only copy of the pruned state, and damage to any file of its table
  // could hide it. Reading the whole table throws for such damage while nothing has been lost.
  store_->scan(Table::snapshots, 0, [](auto... /*unused*/) { return true; });
  start_writing();
  std::string body;
  put_varint(body, number(base));
  Store::Write changes{.puts = puts_after(base, rest),
                       .erased = {{Table::packed, 0, number(base + 1)},
                                  {Table::index, 0, number(base + 1)},
                                  {Table::commits, 0, number(packed() + 1)},
                                  {Table::attachments, 0, number(base + 1)},
                                  {Table::snapshots, 0, number(base)},
                                  attachment_indexes_through(base)}};
  changes.puts.push_back(make_put(Table::base, 0, body + to.label));
  replace_kept_attachments(base, select, changes);
  if (replicator_ != nullptr && !replicator_->prune(to, changes)) return false;
  // Flush first, so that the base snapshot gets its own SST file, and the RocksDB compaction below
  // does not rewrite it.
  flush();
  {
    const std::scoped_lock lock(sync_mutex_);
    if (base > base_ && head_ != Sequence::none && base > prune_limit()) return false;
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
  erased_through_ = base;
  return true;
}

}  // namespace recount::journal
