#pragma once

// Lets the threads that write to an engine share commits, and wait for them.

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <functional>
#include <future>
#include <mutex>
#include <stop_token>
#include <string>
#include <thread>

#include <recount/engine.hpp>

#include "engine/core/write/commit.hpp"
#include "engine/core/write/maintenance.hpp"
#include "engine/core/write/writer.hpp"

namespace recount::core {

// Makes a Writer's records durable, one commit at a time.
//
// A thread that has to wait runs the commit itself if no commit is in flight, which spares a lone
// sender two context switches. The records that are written during a commit all share the next
// commit. A background thread runs that next commit, the commits that nobody waits for, and
// the commit that takes a snapshot when the engine is idle.
//
// Any thread may call this class. A commit takes the engine's lock to collect its frame, so the
// functions that block must be called without that lock.
class GroupCommit {
 public:
  using Deadline = std::chrono::steady_clock::time_point;
  // Takes the engine's lock, and returns everything that has been written since the last call.
  using TakePending = std::function<PendingCommit(SnapshotPolicy)>;

  // Everything that the journal already holds must be durable. `prune` is passed to Maintenance.
  GroupCommit(journal::Journal& journal, TakePending take_pending, SyncMode sync_mode,
              std::function<void()> prune);

  // These functions do not block, and are safe under the engine's lock.

  // The last record that is durable.
  [[nodiscard]] Sequence durable() const { return durable_; }
  // Asks the background thread to run a commit.
  void request_commit();
  // Marks the engine as failed. From then on, `throw_if_failed` and the functions that block throw
  // OutcomeUnknown with the first cause.
  void fail(const std::string& cause);
  void throw_if_failed() const;
  // Sets the counters that describe commits, and leaves the other counters unchanged.
  void copy_counters_to(Counters& counters) const;

  // These functions block.

  // Returns once the records up to `through` are durable. They must already have been written.
  void wait_until_durable(Sequence through);
  // Returns true once a record later than `after` is durable, and false at the deadline or on a
  // stop request. Throws UsageError if the engine is closed first.
  bool wait_for_record_after(Sequence after, Deadline deadline, const std::stop_token& stop);
  // Commits, takes a snapshot, and waits for the maintenance that follows.
  void commit_with_snapshot();
  // Commits the remaining records, waits for maintenance, and closes the journal. Nothing may be
  // written afterwards.
  void close();

 private:
  using Lock = std::unique_lock<std::mutex>;

  // Signals the end of one commit. Compared with a condition variable, a future wakes each waiter
  // only once, and the waiter needs no lock to return.
  struct Completion {
    std::promise<void> promise;
    std::shared_future<void> future = promise.get_future();
  };

  // These three functions are entered with `mutex_` held, and return with it released. `lock` is
  // never the engine's lock.
  void run_commit(Lock& lock);
  void wait_for_next_commit(Lock& lock);
  static void wait_for_completion(Lock& lock, const Completion& completion);

  void run_thread(const std::stop_token& stop);

  journal::Journal* journal_;
  TakePending take_pending_;
  SyncMode sync_mode_;
  std::atomic<Sequence> durable_;
  // The last record of the commit in flight. It is `Sequence::last` until that commit has taken its
  // frame, because the frame will then include every record that has been written so far.
  std::atomic<Sequence> in_flight_head_{};
  std::atomic<bool> failed_ = false;
  std::string failure_;  // Written once, before `failed_` is set, so reading it needs no lock.

  std::mutex close_mutex_;    // Makes a second call of `close` wait for the first.
  mutable std::mutex mutex_;  // Guards the members from here to `counters_`.
  Completion current_;        // Of the commit in flight.
  Completion next_;
  std::condition_variable_any progress_;       // Signals a commit, a failure or closing.
  std::condition_variable_any commit_wanted_;  // Wakes the background thread.
  bool is_committing_ = false;
  bool commit_requested_ = false;
  SnapshotPolicy next_snapshot_policy_ = SnapshotPolicy::when_due;
  bool is_snapshot_current_ = false;
  bool closed_ = false;
  Counters counters_;

  Maintenance maintenance_;
  std::jthread thread_;
};

// Turns a timeout into a deadline. The timeout is capped, because `Duration::max()` from now would
// overflow inside the standard library's wait functions.
[[nodiscard]] GroupCommit::Deadline deadline_after(Duration timeout);

}  // namespace recount::core
