#pragma once

// Encodes and decodes what a shared log and its caches store. See docs/journal-format.md. The
// functions that decode throw DamageError.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "journal/journal.hpp"
#include "journal/shared/shared_log.hpp"

namespace recount::journal {

// The first entry of a leader.
struct TermEntry {
  std::string holder;
};

struct CommitEntry {
  Commit commit;                       // Its snapshot is in the seed instead.
  std::uint64_t first_catalog_id = 0;  // of `commit.catalog`
  std::optional<SeedId> snapshot;
};

struct CursorsEntry {
  Cursors cursors;
};

// A snapshot that the records could also give, so a follower may do without it.
struct SnapshotEntry {
  SeedId snapshot;
};

// The history up to `seed.record` is no longer needed.
struct PruneEntry {
  Position trimmed{};  // an entry whose head is that record
  SeedId seed;         // holds a BaseSeed
};

struct ImportNoteEntry {
  std::string note;
};

// The order of the alternatives is stored.
using Entry =
    std::variant<TermEntry, CommitEntry, CursorsEntry, SnapshotEntry, PruneEntry, ImportNoteEntry>;

[[nodiscard]] std::string encode_entry(Epoch epoch, const Entry& entry);
// Gives the same bytes as for a CommitEntry, without copying the commit.
[[nodiscard]] std::string encode_commit(Epoch epoch, const Commit& commit,
                                        std::uint64_t first_catalog_id,
                                        const std::optional<SeedId>& snapshot);
[[nodiscard]] Entry decode_entry(std::string_view body);

// The id of the entry that follows `previous`.
[[nodiscard]] EntryId id_after(EntryId previous, Sequence head, std::uint64_t body_hash);

[[nodiscard]] std::string encode_seed_id(const SeedId& seed);
[[nodiscard]] SeedId decode_seed_id(std::string_view bytes);

// Everything that a new cache needs in order to follow a pruned log from the entry `trimmed`. The
// catalog, the cursors and the notes may be newer than that entry. Applying the later entries again
// leads to the same values.
//
// An erasure replaces the log's entries by a seed with `history`. The entry `trimmed` is then later
// than the base, and the base may be `none`.
struct BaseSeed {
  EntryId trimmed;
  std::string label;
  std::string snapshot;
  std::vector<Attachment> kept_attachments;
  std::vector<std::string> catalog;
  Cursors cursors;
  std::optional<std::string> clock_note;
  std::string import_note;
  // If this is not empty, it is the result of `Journal::history_after` up to the entry `trimmed`.
  // It takes the place of the label, the snapshot and the kept attachments.
  std::vector<Store::Put> history;

  // The journal must have a snapshot at `base`. The result has no kept attachments.
  [[nodiscard]] static BaseSeed of(const Journal& journal, const Base& base, EntryId trimmed);
  // The journal as it will be after `changes`. `head` is the last record of the entry `trimmed`.
  [[nodiscard]] static BaseSeed with_history(const Journal& journal, const Store::Write& changes,
                                             EntryId trimmed, Sequence head);
  [[nodiscard]] Sequence last_snapshot() const;  // the newest in `history`
  [[nodiscard]] static BaseSeed decode(std::string_view bytes);
  [[nodiscard]] std::string encode() const;
};

// How far a cache has followed its log. The cache stores it atomically with each entry.
struct CacheState {
  EntryId last;
  PruneEntry prune;  // the latest one
  // The records of the newest snapshot in the log, and of the newest that is not temporary.
  Sequence last_snapshot{};
  Sequence last_permanent{};

  // Returns the temporary snapshot that the new one replaces, or `none`.
  Sequence add_snapshot(const SeedId& snapshot);
  // The new base counts as a snapshot, since it may be one that only the leader's cache had.
  void add_prune(const PruneEntry& entry);

  // Returns nothing if the cache has never followed a log.
  [[nodiscard]] static std::optional<CacheState> of(const Journal& cache);
  [[nodiscard]] std::string encode() const;
};

}  // namespace recount::journal
