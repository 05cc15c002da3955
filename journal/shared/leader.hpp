#pragma once

// Makes the changes of a journal whose replica leads: each goes to the shared log first, and to the
// cache only once the log has replicated it.

#include <atomic>
#include <mutex>
#include <stop_token>

#include "journal/journal.hpp"
#include "journal/shared/appender.hpp"
#include "journal/shared/entry.hpp"

namespace recount::journal {

// While it exists, a Leader is the Replicator of its cache. Any thread may use it.
class Leader final : public Replicator {
 public:
  // Appends the first entry of the term. The cache must have every earlier entry. The arguments
  // must outlive the Leader.
  Leader(Journal& cache, Appender& appender, Lease& lease);
  ~Leader() override { cache_->set_replicator(nullptr); }
  Leader(const Leader&) = delete;
  Leader& operator=(const Leader&) = delete;

  void append(const Commit& commit) override;
  // A temporary snapshot stays in the cache, until `share_newest_snapshot` or `hand_over`.
  void put_snapshot(const Snapshot& snapshot) override;
  void put_cursor(std::string_view name, std::optional<Sequence> position) override;
  [[nodiscard]] bool prune(const Base& to, const Store::Write& changes) override;
  void rewrite(const Store::Write& changes, Sequence record,
               const std::function<void()>& change_cache) override;
  void delete_all_unused() override {
    while (delete_unused()) continue;
  }
  void hand_over() override;
  void check_leading() const override { lease_->check(); }
  void end_term(const std::string& cause) override { lease_->end("of this error: " + cause); }
  [[nodiscard]] std::uint64_t overhead_bytes() const override {
    return entries_in_log_ * overhead_per_commit;
  }

  // Stores the cache's newest snapshot in the log, unless the log has it.
  void share_newest_snapshot(Appender::Pace pace);
  // Deletes a part of what the log no longer needs, including what an earlier leader left. Returns
  // false if nothing is left to delete.
  bool delete_unused();

 private:
  [[nodiscard]] CacheState state();
  // These two need `mutex_`.
  void append_entry(const Entry& entry);
  void store(const Commit& commit);
  // These two need `snapshot_mutex_`.
  void share_snapshot(const Snapshot& snapshot, Appender::Pace pace);
  [[nodiscard]] PruneEntry upload_history(const Store::Write& changes, Sequence base);
  [[nodiscard]] std::pair<StoredEntry, bool> find_first_entry_reaching(Sequence head);

  Journal* cache_;
  Appender* appender_;
  Lease* lease_;
  Sequence head_at_claim_;
  std::atomic<std::uint64_t> entries_in_log_ = 0;
  std::atomic<bool> may_have_unused_ = true;
  std::mutex snapshot_mutex_;  // Held while a snapshot is shared. Take it before `mutex_`.
  std::mutex delete_mutex_;    // Guards `published_trim_`. Take it before `mutex_`.
  Position published_trim_{};  // the trim that the journal's row is known to have
  // Held from an append to the log until the cache has the entry. Guards the members below.
  std::mutex mutex_;
  CacheState state_;
  std::uint64_t catalog_size_;
};

}  // namespace recount::journal
