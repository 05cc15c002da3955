#include "journal/journal.hpp"

#include <algorithm>
#include <exception>
#include <utility>

#include <fmt/core.h>

#include <recount/detail/bytes.hpp>
#include <recount/error.hpp>

#include "journal/attachment_values.hpp"
#include "journal/base/compression.hpp"
#include "journal/base/values.hpp"
#include "journal/frame_values.hpp"

namespace recount::journal {

std::string encode_cursors(const Cursors& cursors) {
  std::string bytes;
  for (const auto& [name, position] : cursors) {
    put_bytes(bytes, name);
    put_varint(bytes, number(position));
  }
  return bytes;
}

Cursors decode_cursors(std::string_view bytes) {
  Cursors cursors;
  for (ByteReader reader(bytes); !reader.rest().empty();) {
    const std::string_view name = reader.bytes();
    cursors.emplace(name, Sequence{reader.varint()});
  }
  return cursors;
}

Journal::Journal(std::shared_ptr<Store> store, std::string name)
    : store_(std::move(store)), name_(std::move(name)) {
  load();
}

void Journal::load_import_state() {
  const std::optional<Store::Entry> entry = store_->floor(Table::cursors, import_state_key);
  if (!entry || entry->key != import_state_key) return;
  try {
    import_ = ImportState::from_value(entry->value);
  } catch (const DamageError& error) {
    throw_damaged("the import state at key", import_state_key, error.what());
  }
  if (import_.is_unfinished) last_visible_ = import_.head;
}

void Journal::load_extent() {
  // A finished import is read whole, even if the head mark has not reached its end yet.
  const Sequence readable =
      std::min(last_visible_, std::max(store_->last_readable(), import_.head));
  if (const auto base = store_->floor(Table::base, 0)) {
    try {
      ByteReader reader(checked_body(0, base->value));
      head_ = packed_ = base_ = Sequence{reader.varint()};
      base_label_ = reader.rest();
    } catch (const DamageError& error) {
      throw_damaged("the base at key", 0, error.what());
    }
  }
  if (const auto last = store_->floor(Table::packed, number(last_visible_))) {
    head_ = packed_ = std::max(base(), parse_frame(last->key, last->value).last());
  }
  if (const auto last = store_->floor(Table::commits, number(readable))) {
    head_ = std::max(head(), parse_frame(last->key, last->value).last());
  }
}

void Journal::load() {
  load_import_state();
  load_extent();
  durable_.cursor_changes = stored_cursors().first;
  store_->scan(Table::catalog, 0, [this](std::uint64_t key, std::string_view value) {
    if (import_.is_unfinished && key >= import_.catalog_size) return false;
    try {
      if (key != catalog_.size()) ByteReader::fail("it is missing");
      catalog_.emplace_back(checked_body(key, value));
    } catch (const DamageError& error) {
      throw_damaged("catalog entry", catalog_.size(), error.what());
    }
    return true;
  });
}

Journal::~Journal() {
  try {
    close();
  } catch (...) {  // NOLINT(bugprone-empty-catch): call close() first to see its errors
  }
}

std::vector<std::string> Journal::catalog(std::size_t first) const {
  const std::scoped_lock lock(catalog_mutex_);
  return {catalog_.begin() + static_cast<std::ptrdiff_t>(std::min(first, catalog_.size())),
          catalog_.end()};
}

Cursors Journal::cursors() const { return stored_cursors().second; }

std::optional<std::string> Journal::clock_note() const { return note_at(clock_note_key); }

std::optional<std::string> Journal::cache_state() const { return note_at(cache_state_key); }

std::optional<std::string> Journal::note_at(std::uint64_t key) const {
  check_not_failed();
  const std::optional<Store::Entry> entry = store_->floor(Table::cursors, key);
  if (!entry || entry->key != key) return std::nullopt;
  return std::string(checked_body(entry->key, entry->value));
}

// Returns the number of changes that have been made to the cursors, and the cursors.
std::pair<std::uint64_t, Cursors> Journal::stored_cursors() const {
  check_not_failed();
  const std::optional<Store::Entry> entry = store_->floor(Table::cursors, 0);
  if (!entry) return {};
  try {
    ByteReader reader(checked_body(0, entry->value));
    const std::uint64_t changes = reader.varint();
    return {changes, decode_cursors(reader.rest())};
  } catch (const DamageError& error) {
    throw_damaged("the cursors at key", 0, error.what());
  }
}

void Journal::throw_damaged(std::string_view part, std::uint64_t key,
                            std::string_view cause) const {
  throw DamageError(fmt::format("{}: damaged: {} {}: {}", name_, part, key, cause));
}

Frame Journal::parse_frame(std::uint64_t key, std::string_view value) const {
  try {
    ByteReader reader(checked_body(key, value));
    Frame frame{.first = Sequence{key}, .records = reader.size(), .events = reader.bytes()};
    if (frame.records == 0) ByteReader::fail("it is empty");
    frame.transitions = reader.rest();
    return frame;
  } catch (const DamageError& error) {
    throw_damaged("the frame at record", key, error.what());
  }
}

void Journal::read(Sequence from, const std::function<bool(const Frame&)>& visit) const {
  check_not_failed();
  const Sequence head = head_;
  Sequence wanted = from == Sequence::none ? base() + 1 : from;
  check_not_pruned(wanted - 1);
  if (wanted > head) return;
  bool stopped = false;
  const auto scan = [&](Table table) {
    store_->scan(table, number(wanted), [&](std::uint64_t key, std::string_view value) {
      const Frame frame = parse_frame(key, value);
      if (frame.first > wanted || frame.last() < wanted) return false;
      wanted = frame.last() + 1;
      stopped = !visit(frame);
      return !stopped && wanted <= head;
    });
  };
  while (!stopped && wanted <= head) {
    const Sequence before = wanted;
    const bool is_packed = wanted <= packed_;
    scan(is_packed ? Table::packed : Table::commits);
    // If the record is not in the expected table, try the other table. Another thread may have just
    // packed the commits, and a salvaged journal may have only the commits of a packed frame.
    if (wanted == before) scan(is_packed ? Table::commits : Table::packed);
    if (wanted != before) continue;
    check_not_pruned(wanted - 1);
    throw_damaged("record", number(wanted), "it is missing");
  }
}

void Journal::read_index(Sequence from,
                         const std::function<bool(Sequence, std::string_view)>& visit) const {
  check_not_failed();
  store_->scan(Table::index, number(from), [&](std::uint64_t key, std::string_view value) {
    if (Sequence{key} > last_visible_) return false;
    std::string_view body;
    try {
      body = checked_body(key, value);
    } catch (const DamageError& error) {
      throw_damaged("the index at record", key, error.what());
    }
    return visit(Sequence{key}, body);
  });
}

std::optional<Snapshot> Journal::snapshot(Sequence latest, Sequence after) const {
  check_not_failed();
  for (std::uint64_t key = number(std::min(latest, head())); key > number(after); --key) {
    std::optional<Store::Entry> entry;
    try {
      entry = store_->floor(Table::snapshots, key);
      if (!entry || entry->key <= number(after)) break;
      key = entry->key;
      return Snapshot{.sequence = Sequence{key},
                      .bytes = decompress(checked_body(key, entry->value))};
    } catch (const DamageError&) {
      // Without an entry, the table itself is damaged, and there is no key to continue from.
      if (!entry) break;
    }
  }
  return std::nullopt;
}

std::optional<Snapshot> Journal::snapshot_from(Sequence earliest) const {
  check_not_failed();
  std::optional<Snapshot> found;
  store_->scan(Table::snapshots, number(earliest), [&](std::uint64_t key, std::string_view value) {
    if (Sequence{key} > head()) return false;
    try {
      if (Sequence{key} >= earliest) found = {Sequence{key}, decompress(checked_body(key, value))};
    } catch (const DamageError&) {  // NOLINT(bugprone-empty-catch): the next one may be intact
    }
    return !found;
  });
  return found;
}

void Journal::read_snapshots(const std::function<void(const Snapshot&)>& visit,
                             Sequence latest) const {
  check_not_failed();
  store_->scan(Table::snapshots, 0, [&](std::uint64_t key, std::string_view value) {
    if (Sequence{key} > std::min(latest, last_visible_) || key >= attachment_index_keys)
      return false;
    Snapshot snapshot{.sequence = Sequence{key}};
    try {
      snapshot.bytes = decompress(checked_body(key, value));
    } catch (const DamageError& error) {
      throw_damaged("the snapshot at record", key, error.what());
    }
    visit(snapshot);
    return true;
  });
}

void Journal::start_writing() {
  check_not_failed();
  if (phase_ == Phase::closed) throw UsageError(name_ + ": the journal is closed");
  const bool is_importing = deferred_.has_value();
  if (phase_ == Phase::reading) {
    if (is_importing && head_ == Sequence::none && !import_.is_unfinished) {
      ImportState unfinished = next_import_state(true);
      store_->start_writing_with({.puts = {unfinished.to_put()}});
      import_ = std::move(unfinished);
    } else {
      store_->start_writing();
    }
    phase_ = Phase::writing;
  }
  if (last_visible_ != Sequence::last) discard_unfinished_import();
  if (import_.is_unfinished != is_importing) store_import_state(next_import_state(is_importing));
}

Store::Write& Journal::write_for(Sequence sequence, Store::Write& now) {
  return deferred_ && sequence <= import_.head ? *deferred_ : now;
}

Sequence Journal::append(const Commit& commit) {
  if (commit.records == 0 && commit.catalog.empty() && !commit.clock_note &&
      commit.replaced_catalog.empty() && !commit.snapshot && commit.attachment_indexes.empty())
    return head_;
  replicator_ != nullptr ? replicator_->append(commit) : store_commit(commit);
  return head_;
}

void Journal::store_commit(const Commit& commit, std::string_view cache_state) {
  start_writing();
  const Sequence first = head() + 1;
  Store::Write changes;
  std::vector<Store::Put>& puts = changes.puts;
  if (commit.records > 0) puts.push_back(frame_put(Table::commits, first, commit));
  for (std::size_t id = catalog_.size(); const std::string& entry : commit.catalog) {
    puts.push_back(make_put(Table::catalog, id++, entry));
  }
  put_attachments(first, commit.attachments, puts);
  for (const AttachmentIndex& index : commit.attachment_indexes) {
    if (index.first > base_) puts.push_back(attachment_index_put(index));
  }
  if (commit.clock_note)
    puts.push_back(make_put(Table::cursors, clock_note_key, *commit.clock_note));
  if (!cache_state.empty()) puts.push_back(make_put(Table::cursors, cache_state_key, cache_state));
  for (const auto& [id, entry] : commit.replaced_catalog)
    write_for(Sequence::none, changes).puts.push_back(make_put(Table::catalog, id, entry));
  if (commit.snapshot)
    write_for(commit.snapshot->sequence, changes).puts.push_back(snapshot_put(*commit.snapshot));
  write(changes);
  const std::scoped_lock lock(catalog_mutex_);
  for (const auto& [id, entry] : commit.replaced_catalog) catalog_.at(id) = entry;
  catalog_.insert(catalog_.end(), commit.catalog.begin(), commit.catalog.end());
  head_ = head() + commit.records;
}

void Journal::sync(Sequence through) {
  const std::scoped_lock lock(sync_mutex_);
  check_not_failed();
  if (through <= durable_.head || phase_ != Phase::writing || import_.is_unfinished) return;
  // Sync up to the head, not just up to `through`, so that the threads that are waiting for the
  // lock find their records already durable.
  sync_store(head_);
}

void Journal::sync_store(Sequence head) {
  run_or_mark_failed([&] { store_->sync({head, durable_.cursor_changes}); });
  durable_.head = head;
}

void Journal::pack(std::span<const PackedFrame> frames) {
  start_writing();
  Store::Write changes;
  Sequence next = packed() + 1;
  for (const PackedFrame& frame : frames) {
    changes.puts.push_back(frame_put(Table::packed, next, frame));
    changes.puts.push_back(make_put(Table::index, number(next), frame.index));
    next = next + frame.records;
  }
  changes.erased = {{Table::commits, number(packed() + 1), number(next)}};
  write(changes);
  packed_ = next - 1;
}

// Returns the entries that keep whatever comes after `base` in a frame, or in a commit's
// attachments, that starts at or before `base`.
std::vector<Store::Put> Journal::puts_after(Sequence base,
                                            const std::optional<PackedFrame>& rest) const {
  const Sequence first = base + 1;
  std::vector<Store::Put> puts;
  if (rest) {
    puts.push_back(frame_put(Table::packed, first, *rest));
    puts.push_back(make_put(Table::index, number(first), rest->index));
  }
  const std::optional<Store::Entry> entry = store_->floor(Table::attachments, number(first));
  if (!entry || entry->key == number(first)) return puts;
  std::vector<Attachment> kept;
  const AttachmentBlock block = parse_attachments(entry->key, entry->value);
  for (const auto& [sequence, bytes] : block.attachments) {
    if (sequence > base) kept.push_back({sequence, std::string(bytes)});
  }
  put_attachments(first, kept, puts);
  return puts;
}

void Journal::put_snapshot(const Snapshot& snapshot) {
  replicator_ != nullptr ? replicator_->put_snapshot(snapshot) : store_snapshot(snapshot);
}

void Journal::store_snapshot(const Snapshot& snapshot) {
  start_writing();
  Store::Write changes;
  write_for(snapshot.sequence, changes).puts.push_back(snapshot_put(snapshot));
  if (const Sequence old = snapshot.replaces; base() < old && old < snapshot.sequence)
    write_for(old, changes).erased.push_back({Table::snapshots, number(old), number(old + 1)});
  write(changes);
}

void Journal::put_cursor(std::string_view name, std::optional<Sequence> position) {
  if (replicator_ != nullptr) return replicator_->put_cursor(name, position);
  const std::scoped_lock lock(sync_mutex_);
  start_writing();
  if (position) check_not_pruned(*position);
  Cursors all = cursors();
  all.erase(std::string(name));
  if (position) all.emplace(name, *position);
  write_cursors(all);
  sync_store(head_);
}

void Journal::store_cursors(const Cursors& cursors) {
  const std::scoped_lock lock(sync_mutex_);
  start_writing();
  write_cursors(cursors);
}

void Journal::write_cursors(const Cursors& cursors) {
  std::string body;
  put_varint(body, durable_.cursor_changes + 1);
  body += encode_cursors(cursors);
  write({.puts = {make_put(Table::cursors, 0, body)}});
  ++durable_.cursor_changes;
}

void Journal::close() {
  if (phase_ != Phase::writing) return;
  if (replicator_ != nullptr) replicator_->hand_over();
  sync(head_);
  const std::scoped_lock lock(sync_mutex_);
  run_or_mark_failed([this] { store_->finish_writing(); });
  phase_ = Phase::closed;
}

void Journal::check_not_failed() const {
  if (phase_ == Phase::failed) {
    check_leading();
    throw OutcomeUnknown(name_ + ": an earlier write failed; open the journal again");
  }
}

void Journal::write(const Store::Write& changes) {
  const std::scoped_lock lock(write_mutex_);
  run_or_mark_failed([&] { store_->write(changes); });
}

// Runs `work`. If it throws, marks the journal as failed permanently, and throws OutcomeUnknown.
//
// RocksDB resumes by itself after some failures, such as a full disk, but the failed frame may or
// may not have been stored. Only reopening shows which, so no later frame may be written until
// then. If the journal is a leader's cache, the term ends, and the exception is Deposed.
void Journal::run_or_mark_failed(const std::function<void()>& work) {
  try {
    work();
  } catch (const std::exception& error) {
    if (replicator_ != nullptr) replicator_->end_term(error.what());
    phase_ = Phase::failed;
    check_leading();
    std::throw_with_nested(OutcomeUnknown(
        fmt::format("{}; open the journal again to see whether the write was kept", error.what())));
  }
}

}  // namespace recount::journal
