#pragma once

// Copies the entries of a shared log into a cache, and checks that the two belong together.

#include <optional>
#include <string>
#include <vector>

#include <recount/error.hpp>
#include <recount/shared_journal.hpp>

#include "journal/journal.hpp"
#include "journal/shared/entry.hpp"
#include "journal/shared/shared_log.hpp"

namespace recount::journal {

// The log no longer has the entries that the cache needs next, or has erased something that the
// cache holds. Start again with an empty cache.
class BehindTrim : public PrunedError {
 public:
  using PrunedError::PrunedError;
};

// The damage is in the log, so a new cache would not help.
class LogDamaged : public DamageError {
 public:
  using DamageError::DamageError;
};

// Returns the journal's row among those that `SharedLog::list` has returned. Throws WrongJournal if
// it has none, VersionError for a newer format, and Unavailable if `share` has not finished.
[[nodiscard]] JournalRow usable_row(const SharedJournal& journal,
                                    const std::vector<JournalRow>& rows);

// One thread at a time may use a Follower. Besides the errors of `usable_row`, its functions throw
// WrongJournal if the log has another identity, Diverged, BehindTrim and LogDamaged. The cache then
// holds the entries up to some earlier one.
class Follower {
 public:
  enum class Reach : std::uint8_t {
    // The last entry is left out unless it is confirmed, because the database could still lose it.
    // So a cache never has to undo anything.
    replicated,
    last,  // for a reader that must not miss an acknowledged commit
  };

  // The cache must outlive the Follower. Throws DamageError if it has records but no CacheState.
  Follower(SharedJournal journal, std::string identity, Journal& cache);

  // Checks the log against the cache, and changes nothing.
  void check(SharedLog& log);
  // Applies the next page of entries, or starts an empty cache. Returns true if the cache then has
  // all the entries within reach. While `own_claim` holds the journal, the reach is `last`, because
  // that claim has proved that the earlier entries are replicated.
  bool follow(SharedLog& log, Reach reach, std::string_view own_claim = {});
  // Stores the snapshot at the log's base in the cache, if the cache lacks it. Returns false if the
  // log has been pruned further since.
  [[nodiscard]] bool fetch_base_snapshot(SharedLog& log);

  // The journal's row, as `check` or `follow` last read it.
  [[nodiscard]] const JournalRow& row() const { return row_; }
  [[nodiscard]] CacheState state() const { return state_.value_or(CacheState()); }
  // Counts the entries after which the journal may have other rules, or other names in its catalog.
  [[nodiscard]] std::uint64_t rule_changes() const { return rule_changes_; }

 private:
  [[nodiscard]] std::vector<StoredEntry> read(SharedLog& log, std::uint64_t most_entries);
  [[nodiscard]] SeedId base_seed() const;
  void start(SharedLog& log);
  void store_base(Sequence base, BaseSeed& seed);
  [[nodiscard]] Entry check_and_decode(const StoredEntry& stored) const;
  void apply(SharedLog& log, const StoredEntry& stored);
  void prepare_commit(SharedLog& log, CommitEntry& entry, CacheState& after);
  void fetch_snapshot(SharedLog& log, const SeedId& seed, CacheState& after);
  [[nodiscard]] std::string download_needed(SharedLog& log, const SeedId& seed);
  [[noreturn]] void throw_damaged(Position position, std::string_view cause) const;

  SharedJournal journal_;
  std::string identity_;
  Journal* cache_;
  std::optional<CacheState> state_;  // as the cache has it
  JournalRow row_;
  std::uint64_t rule_changes_ = 0;
};

}  // namespace recount::journal
