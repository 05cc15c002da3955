#pragma once

// Lets the threads that write to an engine share commits, and wait for them.

#include <array>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <mutex>
#include <stop_token>
#include <string>
#include <thread>

#include <boost/atomic/atomic.hpp>

#include <recount/engine.hpp>

#include "engine/core/model/histogram.hpp"
#include "engine/core/write/adaptive_mutex.hpp"
#include "engine/core/write/commit.hpp"
#include "engine/core/write/maintenance.hpp"
#include "engine/core/write/writer.hpp"

namespace recount::core {

// Makes a Writer's records durable, one commit at a time.
//
// A thread that has to wait runs the commit itself if no commit is in flight, which spares a lone
// sender two context switches. The records that are written during a commit all share the next
// commit. A background thread runs the commits that no such thread runs: those that are requested
// during another commit, those that nobody waits for, and the one that takes a snapshot when the
// engine is idle.
//
// In two cases the next commit is delayed, so that more records share it. The delay is at most
// twice as long as the last commit took, and at most a millisecond.
//
// - The threads that the last commit woke have not all run yet. They often send again at once.
//   Without the delay, the senders split into two groups, and each waits through the other's sync.
// - Nobody waits for the commit, and the last commit was large. A thread is then posting at a high
//   rate, and each commit holds that thread up by taking the engine's lock.
//
// Any thread may call this class. A commit takes the engine's lock to collect its frame, so the
// functions that block must be called without that lock.
class GroupCommit {
 public:
  using Deadline = std::chrono::steady_clock::time_point;
  // Takes the engine's lock, and returns everything that has been written since the last call.
  using TakePending = std::function<PendingCommit(SnapshotPolicy)>;

  // Everything that the journal already holds must be durable. The log must outlive the object.
  GroupCommit(journal::Journal& journal, TakePending take_pending, SyncMode sync_mode,
              Maintenance::Jobs jobs, const Log& log);

  // These functions do not block, and are safe under the engine's lock.

  // The last record that is durable.
  [[nodiscard]] Sequence durable() const { return durable_; }
  // Asks the background thread to run a commit.
  void request_commit();
  // Marks the engine as failed. From then on, `throw_if_failed` and the functions that block throw
  // OutcomeUnknown with the first cause. If the journal is shared, this ends the term, and they
  // throw Deposed.
  void fail(const std::string& cause);
  void throw_if_failed() const;
  [[noreturn]] void throw_closed() const;
  // Sets the counters that describe commits, and leaves the other counters unchanged.
  void copy_counters_to(Counters& counters) const;
  [[nodiscard]] const Histogram& sync_durations() const { return sync_durations_; }
  [[nodiscard]] Maintenance& maintenance() { return maintenance_; }

  // These functions block.

  // Returns once the records up to `through` are durable. They must already have been written.
  void wait_until_durable(Sequence through);
  // The same, for a thread that is not about to send. The next commit does not wait for it to wake.
  void wait_as_reader(Sequence through);
  // Returns true once a record later than `after` is durable, and false at the deadline or on a
  // stop request. Throws UsageError if the engine is closed first.
  bool wait_for_record_after(Sequence after, Deadline deadline, const std::stop_token& stop);
  // Commits, takes a snapshot if the policy calls for one, and waits for the maintenance that
  // follows.
  void commit_with_snapshot(SnapshotPolicy policy);
  // Commits the remaining records, waits for maintenance, and closes the journal. Nothing may be
  // written afterwards.
  void close();

 private:
  using Lock = std::unique_lock<AdaptiveMutex>;

  // Signals the end of a commit. Compared with a condition variable, a waiter needs no lock to
  // return. Boost's atomic goes straight to sleep, whereas the standard one first spins and yields.
  struct Completion {
    boost::atomic<std::uint32_t> commits_ended{0};
    std::size_t waiters = 0;
  };

  // These three functions are entered with `mutex_` held, and return with it released. `lock` is
  // never the engine's lock.
  void run_commit(Lock& lock);
  void wait_for_next_commit(Lock& lock);
  void wait_for_completion(Lock& lock, Completion& completion);

  // These three functions need `mutex_`.
  void count_commit(const journal::Commit& commit, Duration took);
  [[nodiscard]] bool is_commit_wanted() const;
  [[nodiscard]] bool is_commit_delayed() const;

  // Takes the calling thread off `waking_`. It must not hold `mutex_`.
  void finish_waking();
  void run_thread(const std::stop_token& stop);

  journal::Journal* journal_;
  const Log* log_;
  Histogram sync_durations_;
  TakePending take_pending_;
  SyncMode sync_mode_;
  std::atomic<Sequence> durable_;
  // The last record of the commit in flight. It is `Sequence::last` until that commit has taken its
  // frame, because the frame will then include every record that has been written so far.
  std::atomic<Sequence> in_flight_head_{};
  // The threads that a commit has woken and that have not run yet, and the thread that wakes them.
  std::atomic<std::size_t> waking_ = 0;
  std::atomic<bool> failed_ = false;
  std::string failure_;  // Written once, before `failed_` is set, so reading it needs no lock.

  std::mutex close_mutex_;                 // Makes a second call of `close` wait for the first.
  mutable AdaptiveMutex mutex_;            // Guards the members from here to `counters_`.
  std::array<Completion, 2> completions_;  // Commits use them in turn.
  Completion* current_ = &completions_.front();  // Of the commit in flight.
  Completion* next_ = &completions_.back();
  std::condition_variable_any progress_;       // Signals a commit, a failure or closing.
  std::condition_variable_any commit_wanted_;  // Wakes the background thread.
  Deadline end_of_delay_;
  bool was_last_commit_large_ = false;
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
