#include "journal/shared/entry.hpp"

#include <algorithm>

#include <fmt/core.h>

#include <recount/detail/bytes.hpp>
#include <recount/error.hpp>

#include "journal/base/compression.hpp"
#include "journal/base/values.hpp"

namespace recount::journal {
namespace {

// In the order of the alternatives of Entry.
enum class EntryKind : std::uint8_t { term, commit, cursors, snapshot, prune, import_note };

// The `put` and `get` functions come in pairs, one pair for each type.

void put(std::string& out, std::uint64_t value) { put_varint(out, value); }
void get(ByteReader& in, std::uint64_t& value) { value = in.varint(); }

void put(std::string& out, bool value) { put_varint(out, value ? 1 : 0); }

void put(std::string& out, Sequence value) { put_varint(out, number(value)); }
void get(ByteReader& in, Sequence& value) { value = Sequence{in.varint()}; }

void put(std::string& out, Position value) { put_varint(out, static_cast<std::uint64_t>(value)); }
void get(ByteReader& in, Position& value) { value = Position{in.varint()}; }

void put(std::string& out, const std::string& value) { put_bytes(out, value); }
void get(ByteReader& in, std::string& value) { value = in.bytes(); }

void put(std::string& out, const Cursors& value) { put_bytes(out, encode_cursors(value)); }
void get(ByteReader& in, Cursors& value) { value = decode_cursors(in.bytes()); }

void put(std::string& out, Table value) { put_varint(out, static_cast<std::uint64_t>(value)); }
void get(ByteReader& in, Table& value) {
  value = static_cast<Table>(in.varint_up_to(names(value).size() - 1));
}

// The flags are 1 for a temporary seed, 2 for one with history, and 4 if `erased_by` follows.
void put(std::string& out, const SeedId& seed) {
  const bool is_erased = seed.erased_by != Sequence::none;
  const std::uint64_t flags =
      (seed.is_temporary ? 1U : 0U) + (seed.has_history ? 2U : 0U) + (is_erased ? 4U : 0U);
  for (const std::uint64_t field :
       {seed.epoch, seed.serial, number(seed.record), flags, seed.parts, seed.hash})
    put(out, field);
  if (is_erased) put(out, seed.erased_by);
}
void get(ByteReader& in, SeedId& seed) {
  seed = {.epoch = in.varint(), .serial = in.varint(), .record = Sequence{in.varint()}};
  const std::uint64_t flags = in.varint_up_to(7);
  seed.is_temporary = (flags & 1U) != 0;
  seed.has_history = (flags & 2U) != 0;
  get(in, seed.parts);
  get(in, seed.hash);
  if ((flags & 4U) != 0) get(in, seed.erased_by);
}

// Calls `visit` with the stored fields of a struct, in their stored order.
template <class Value>
void visit_fields(Value& value, auto visit) {
  using Type = std::remove_const_t<Value>;
  if constexpr (std::is_same_v<Type, EntryId>) {
    visit(value.position, value.sum);
  } else if constexpr (std::is_same_v<Type, Store::Put>) {
    visit(value.table, value.entry.key, value.entry.value);
  } else if constexpr (std::is_same_v<Type, Attachment>) {
    visit(value.sequence, value.bytes);
  } else if constexpr (std::is_same_v<Type, AttachmentIndex>) {
    visit(value.first, value.last, value.bytes);
  } else if constexpr (std::is_same_v<Type, TermEntry>) {
    visit(value.holder);
  } else if constexpr (std::is_same_v<Type, CursorsEntry>) {
    visit(value.cursors);
  } else if constexpr (std::is_same_v<Type, SnapshotEntry>) {
    visit(value.snapshot);
  } else if constexpr (std::is_same_v<Type, PruneEntry>) {
    visit(value.trimmed, value.seed);
  } else if constexpr (std::is_same_v<Type, ImportNoteEntry>) {
    visit(value.note);
  } else if constexpr (std::is_same_v<Type, BaseSeed>) {
    visit(value.trimmed, value.label, value.snapshot, value.kept_attachments, value.catalog,
          value.cursors, value.clock_note, value.import_note);
  } else if constexpr (std::is_same_v<Type, CacheState>) {
    visit(value.last, value.prune, value.last_snapshot, value.last_permanent);
  } else if constexpr (std::is_same_v<Type, Commit>) {
    visit(value.records, value.events, value.transitions, value.catalog, value.clock_note,
          value.replaced_catalog, value.attachment_indexes);
  } else {
    visit(value.first, value.second);
  }
}

template <class Value>
constexpr bool is_optional = false;
template <class Value>
constexpr bool is_optional<std::optional<Value>> = true;

template <class Value>
void put(std::string& out, const Value& value) {
  if constexpr (is_optional<Value>) {
    put(out, !value.has_value());
    if (value) put(out, *value);
  } else if constexpr (std::ranges::range<Value>) {
    put_varint(out, value.size());
    for (const auto& element : value) put(out, element);
  } else {
    visit_fields(value, [&](const auto&... fields) { (put(out, fields), ...); });
  }
}

template <class Value>
void get(ByteReader& in, Value& value) {
  if constexpr (is_optional<Value>) {
    if (in.varint_up_to(1) == 0) get(in, value.emplace());
  } else if constexpr (std::ranges::range<Value>) {
    for (std::size_t left = in.size(); left > 0; --left) get(in, value.emplace_back());
  } else {
    visit_fields(value, [&](auto&... fields) { (get(in, fields), ...); });
  }
}

std::string to_bytes(const auto&... values) {
  std::string bytes;
  (put(bytes, values), ...);
  return bytes;
}

template <class Value>
Value from_bytes(std::string_view bytes) {
  Value value;
  ByteReader reader(bytes);
  get(reader, value);
  reader.expect_end();
  return value;
}

CommitEntry decode_commit(ByteReader reader) {
  CommitEntry entry;
  get(reader, entry.first_catalog_id);
  get(reader, entry.snapshot);
  get(reader, entry.commit);
  if (!reader.rest().empty())
    entry.commit.attachments = from_bytes<std::vector<Attachment>>(decompress(reader.rest()));
  return entry;
}

}  // namespace

std::string encode_commit(Epoch epoch, const Commit& commit, std::uint64_t first_catalog_id,
                          const std::optional<SeedId>& snapshot) {
  std::string body = to_bytes(epoch, static_cast<std::uint64_t>(EntryKind::commit),
                              first_catalog_id, snapshot, commit);
  if (!commit.attachments.empty()) body += compress(to_bytes(commit.attachments));
  return body;
}

std::string encode_entry(Epoch epoch, const Entry& entry) {
  return std::visit(
      [&]<class Kind>(const Kind& fields) {
        if constexpr (std::is_same_v<Kind, CommitEntry>) {
          return encode_commit(epoch, fields.commit, fields.first_catalog_id, fields.snapshot);
        } else {
          return to_bytes(epoch, std::uint64_t{entry.index()}, fields);
        }
      },
      entry);
}

Entry decode_entry(std::string_view body) {
  ByteReader reader(body);
  reader.varint();  // the epoch
  switch (static_cast<EntryKind>(reader.varint_up_to(std::variant_size_v<Entry> - 1))) {
    case EntryKind::term: return from_bytes<TermEntry>(reader.rest());
    case EntryKind::commit: return decode_commit(reader);
    case EntryKind::cursors: return from_bytes<CursorsEntry>(reader.rest());
    case EntryKind::snapshot: return from_bytes<SnapshotEntry>(reader.rest());
    case EntryKind::prune: return from_bytes<PruneEntry>(reader.rest());
    case EntryKind::import_note: break;
  }
  return from_bytes<ImportNoteEntry>(reader.rest());
}

EntryId id_after(EntryId previous, Sequence head, std::uint64_t body_hash) {
  const Position position = next(previous.position);
  return {position, hash(to_bytes(previous.sum, position, head, body_hash))};
}

std::string encode_seed_id(const SeedId& seed) { return to_bytes(seed); }

SeedId decode_seed_id(std::string_view bytes) { return from_bytes<SeedId>(bytes); }

BaseSeed BaseSeed::of(const Journal& journal, const Base& base, EntryId trimmed) {
  std::optional<Snapshot> snapshot = journal.snapshot(base.sequence, base.sequence - 1);
  if (!snapshot) {
    throw DamageError(fmt::format("{}: damaged: the snapshot at record {} is missing or corrupt",
                                  journal.name(), number(base.sequence)));
  }
  return {.trimmed = trimmed,
          .label = base.label,
          .snapshot = std::move(snapshot->bytes),
          .catalog = journal.catalog(),
          .cursors = journal.cursors(),
          .clock_note = journal.clock_note(),
          .import_note = journal.import_note()};
}

BaseSeed BaseSeed::with_history(const Journal& journal, const Store::Write& changes,
                                EntryId trimmed, Sequence head) {
  BaseSeed seed{.trimmed = trimmed,
                .catalog = journal.catalog(),
                .cursors = journal.cursors(),
                .clock_note = journal.clock_note(),
                .import_note = journal.import_note(),
                .history = journal.history_after(changes, head)};
  for (const auto& [table, entry] : changes.puts) {
    if (table == Table::catalog) seed.catalog.at(entry.key) = checked_body(entry.key, entry.value);
  }
  return seed;
}

Sequence BaseSeed::last_snapshot() const {
  Sequence last{};
  for (const auto& [table, entry] : history) {
    if (table == Table::snapshots) last = std::max(last, Sequence{entry.key});
  }
  return last;
}

BaseSeed BaseSeed::decode(std::string_view bytes) {
  BaseSeed seed;
  ByteReader reader(bytes);
  get(reader, seed);
  if (!reader.rest().empty()) get(reader, seed.history);
  reader.expect_end();
  return seed;
}

std::string BaseSeed::encode() const {
  return history.empty() ? to_bytes(*this) : to_bytes(*this, history);
}

Sequence CacheState::add_snapshot(const SeedId& snapshot) {
  const Sequence replaced = last_snapshot > last_permanent ? last_snapshot : Sequence::none;
  last_snapshot = std::max(last_snapshot, snapshot.record);
  if (!snapshot.is_temporary) last_permanent = std::max(last_permanent, snapshot.record);
  return replaced;
}

void CacheState::add_prune(const PruneEntry& entry) {
  if (entry.seed.record > prune.seed.record || entry.trimmed > prune.trimmed) prune = entry;
  add_snapshot(entry.seed);
}

std::optional<CacheState> CacheState::of(const Journal& cache) {
  const std::optional<std::string> bytes = cache.cache_state();
  return bytes ? std::optional(from_bytes<CacheState>(*bytes)) : std::nullopt;
}

std::string CacheState::encode() const { return to_bytes(*this); }

}  // namespace recount::journal
