#include "journal/shared/follower.hpp"

#include <algorithm>
#include <span>
#include <tuple>

#include <fmt/core.h>

#include <recount/detail/bytes.hpp>

#include "journal/base/compression.hpp"

namespace recount::journal {
namespace {

// Returns nothing if a part is missing or corrupt.
std::optional<std::string> download(SharedLog& log, const SeedId& seed) {
  std::string compressed;
  for (std::uint64_t part = 0; part < seed.parts; ++part) {
    const std::optional<std::string> bytes = log.read_part(seed, part);
    if (!bytes) return std::nullopt;
    compressed += *bytes;
  }
  if (hash(compressed) != seed.hash) return std::nullopt;
  return decompress(compressed);
}

}  // namespace

JournalRow usable_row(const SharedJournal& journal, const std::vector<JournalRow>& rows) {
  const auto row = std::ranges::find(rows, journal.name, &JournalRow::name);
  if (row == rows.end() && rows.empty())
    throw WrongJournal(journal.description() + ": the database has no journal of that name");
  if (row == rows.end()) {
    throw WrongJournal(fmt::format("{}: it has {} partitions, which are journals such as \"{}/0\"",
                                   journal.description(), rows.size(), journal.name));
  }
  if (row->format > log_format_version) {
    throw VersionError(fmt::format(
        "{}: its log has format {}, and this build reads up to format {}; use a newer recount",
        journal.description(), row->format, log_format_version));
  }
  if (row->format == unfinished_log_format) {
    throw Unavailable(journal.description() +
                      ": `recount share` has not finished moving it in; if that command is no "
                      "longer running, repeat it");
  }
  return *row;
}

Follower::Follower(SharedJournal journal, std::string identity, Journal& cache)
    : journal_(std::move(journal)),
      identity_(std::move(identity)),
      cache_(&cache),
      state_(CacheState::of(cache)) {
  if (!state_ && (cache.head() != Sequence::none || !cache.catalog().empty() ||
                  cache.bytes_in(Table::snapshots) > 0))
    throw DamageError(cache.name() + ": damaged: the cache was not completely filled");
}

// The first of the entries is the last one that the cache has.
std::vector<StoredEntry> Follower::read(SharedLog& log, std::uint64_t most_entries) {
  const EntryId last = state().last;
  std::optional<Page> page = log.read(last.position, most_entries);
  if (!page) throw WrongJournal(journal_.description() + ": the database no longer has it");
  if (page->row.identity != identity_) {
    throw WrongJournal(
        fmt::format("{}: {} is the cache of another journal; name a new or empty folder",
                    journal_.description(), cache_->name()));
  }
  row_ = usable_row(journal_, {page->row});
  if (row_.confirmed > row_.last && last.position <= row_.last) {
    throw Diverged(fmt::format(
        "{}: the database has lost acknowledged commits: a leader had confirmed entry {}, but the "
        "log ends at entry {} and record {}; keep the replicas' caches, which may be their only "
        "copy",
        journal_.description(), static_cast<std::uint64_t>(row_.confirmed),
        static_cast<std::uint64_t>(row_.last), number(row_.head)));
  }
  if (!state_) return {};
  if (last.position < row_.trimmed)
    throw BehindTrim(journal_.description() + ": it was pruned while it was being read");
  if (!page->entries.empty() && page->entries.front().id == last) {
    // A reader's copy lasts only as long as its question.
    if (!log.settings.is_reader && base_seed().erased_by > state_->prune.seed.erased_by)
      throw BehindTrim(journal_.description() + ": resources have been erased from its history");
    return std::move(page->entries);
  }
  if (row_.last >= last.position &&
      (page->entries.empty() || page->entries.front().id.position != last.position))
    throw_damaged(last.position, "it is missing");
  throw Diverged(fmt::format(
      "{}: the database has lost acknowledged commits: {} has entry {} and record {}, but the log "
      "{}; keep that folder, which may be their only copy",
      journal_.description(), cache_->name(), static_cast<std::uint64_t>(last.position),
      number(cache_->head()),
      row_.last < last.position
          ? fmt::format("ends at entry {} and record {}", static_cast<std::uint64_t>(row_.last),
                        number(row_.head))
          : "has another entry there"));
}

void Follower::check(SharedLog& log) { std::ignore = read(log, 1); }

bool Follower::follow(SharedLog& log, Reach reach, std::string_view own_claim) {
  constexpr std::uint64_t entries_per_page = 2000;
  const std::vector<StoredEntry> entries = read(log, state_ ? entries_per_page : 1);
  if (!state_) {
    start(log);
    return false;
  }
  if (!own_claim.empty() && row_.holder == own_claim) reach = Reach::last;
  const auto is_within_reach = [&](Position position) {
    return position < row_.last || position <= (reach == Reach::last ? row_.last : row_.confirmed);
  };
  for (const StoredEntry& entry : std::span(entries).subspan(1)) {
    if (is_within_reach(entry.id.position)) apply(log, entry);
  }
  return !is_within_reach(next(state().last.position));
}

// The result is empty if the log has never been trimmed.
SeedId Follower::base_seed() const try {
  return row_.seed.empty() ? SeedId() : decode_seed_id(row_.seed);
} catch (const DamageError& error) {
  throw LogDamaged(fmt::format("{}: damaged: its base: {}", journal_.description(), error.what()));
}

// The CacheState is stored last. Until then, the cache counts as damaged.
void Follower::start(SharedLog& log) {
  CacheState first;
  if (!row_.seed.empty()) {
    first.add_prune({row_.trimmed, base_seed()});
    BaseSeed seed = BaseSeed::decode(download_needed(log, first.prune.seed));
    first.last = seed.trimmed;
    first.last_snapshot = std::max(first.last_snapshot, seed.last_snapshot());
    first.last_permanent = first.last_snapshot;  // An erasure may depend on that snapshot.
    cache_->store_commit({.catalog = std::move(seed.catalog), .clock_note = seed.clock_note});
    store_base(first.prune.seed.record, seed);
    cache_->store_cursors(seed.cursors);
    if (!seed.import_note.empty()) Journal::Import(*cache_).finish(seed.import_note);
  }
  cache_->store_commit({}, first.encode());
  state_ = first;
}

void Follower::store_base(Sequence base, BaseSeed& seed) {
  if (!seed.history.empty()) return cache_->store_history(std::move(seed.history));
  cache_->store_snapshot({base, std::move(seed.snapshot)});
  cache_->prune({base, seed.label}, std::nullopt,
                [&](const Journal& /*cache*/, Sequence /*base*/, const AttachmentVisitor& keep) {
                  for (const auto& [sequence, bytes] : seed.kept_attachments) keep(sequence, bytes);
                });
}

Entry Follower::check_and_decode(const StoredEntry& stored) const {
  const EntryId expected = id_after(state().last, stored.head, stored.body_hash);
  try {
    if (stored.id.position != expected.position) ByteReader::fail("it is missing");
    if (stored.id != expected || hash(stored.body) != stored.body_hash)
      ByteReader::fail("its checksum does not match");
    Entry entry = decode_entry(stored.body);
    const auto* commit = std::get_if<CommitEntry>(&entry);
    if (stored.head != cache_->head() + (commit != nullptr ? commit->commit.records : 0))
      ByteReader::fail("its records do not follow the earlier ones");
    return entry;
  } catch (const DamageError& error) {
    throw_damaged(expected.position, error.what());
  }
}

// Whatever is stored before the CacheState can be stored again without harm.
void Follower::apply(SharedLog& log, const StoredEntry& stored) {
  Entry entry = check_and_decode(stored);
  CacheState after = state();
  after.last = stored.id;
  Commit commit;
  if (auto* records = std::get_if<CommitEntry>(&entry)) {
    prepare_commit(log, *records, after);
    commit = std::move(records->commit);
  } else if (const auto* cursors = std::get_if<CursorsEntry>(&entry)) {
    cache_->store_cursors(cursors->cursors);
  } else if (const auto* snapshot = std::get_if<SnapshotEntry>(&entry)) {
    fetch_snapshot(log, snapshot->snapshot, after);
  } else if (const auto* prune = std::get_if<PruneEntry>(&entry)) {
    after.add_prune(*prune);
  } else if (const auto* import = std::get_if<ImportNoteEntry>(&entry)) {
    Journal::Import(*cache_).finish(import->note);
  }
  cache_->store_commit(commit, after.encode());
  state_ = after;
}

void Follower::prepare_commit(SharedLog& log, CommitEntry& entry, CacheState& after) {
  Commit& commit = entry.commit;
  if (!commit.catalog.empty()) {
    // A seed has also the catalog entries that came after its base.
    const std::size_t known =
        std::min(cache_->catalog(entry.first_catalog_id).size(), commit.catalog.size());
    commit.catalog.erase(commit.catalog.begin(),
                         commit.catalog.begin() + static_cast<std::ptrdiff_t>(known));
  }
  if (entry.snapshot) {
    commit.snapshot = {entry.snapshot->record, download_needed(log, *entry.snapshot)};
    after.add_snapshot(*entry.snapshot);
  }
  if (entry.snapshot || !commit.replaced_catalog.empty() || cache_->head() == Sequence::none)
    ++rule_changes_;
}

// A snapshot that has gone was replaced by a later one.
void Follower::fetch_snapshot(SharedLog& log, const SeedId& seed, CacheState& after) {
  if (seed.record <= after.prune.seed.record) return;
  if (std::optional<std::string> bytes = download(log, seed))
    cache_->store_snapshot({seed.record, std::move(*bytes), after.add_snapshot(seed)});
}

bool Follower::fetch_base_snapshot(SharedLog& log) {
  const SeedId seed = state().prune.seed;
  if (cache_->snapshot(seed.record, seed.record - 1)) return true;
  const std::optional<std::string> bytes = download(log, seed);
  if (!bytes) return false;
  BaseSeed base = BaseSeed::decode(*bytes);
  if (base.history.empty()) {
    cache_->store_snapshot({seed.record, std::move(base.snapshot)});
    return true;
  }
  std::erase_if(base.history, [&](const Store::Put& put) {
    return put.table != Table::snapshots || Sequence{put.entry.key} != seed.record;
  });
  cache_->store_history(std::move(base.history));
  return true;
}

std::string Follower::download_needed(SharedLog& log, const SeedId& seed) {
  if (std::optional<std::string> bytes = download(log, seed)) return std::move(*bytes);
  // A leader deletes a seed only after it has moved the trim beyond it.
  const std::string base_before = row_.seed;
  check(log);
  if (row_.seed != base_before)
    throw BehindTrim(journal_.description() + ": it was pruned while it was being read");
  throw LogDamaged(fmt::format("{}: damaged: the state at record {} is missing or corrupt",
                               journal_.description(), number(seed.record)));
}

void Follower::throw_damaged(Position position, std::string_view cause) const {
  throw LogDamaged(fmt::format("{}: damaged: entry {} of the log: {}", journal_.description(),
                               static_cast<std::uint64_t>(position), cause));
}

}  // namespace recount::journal
