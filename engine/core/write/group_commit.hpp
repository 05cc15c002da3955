#pragma once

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

// Makes a writer's records durable, one commit at a time. Whoever must wait does the commit itself
// if none is under way, which spares a lone sender two changes of thread; what is written meanwhile
// shares the next one. A thread of its own makes that one, and commits what nobody waits for.
class GroupCommit {
 public:
  using Deadline = std::chrono::steady_clock::time_point;
  // Takes all that has been written.
  using Source = std::function<PendingCommit(SnapshotPolicy)>;

  // All that the journal holds must be durable.
  GroupCommit(journal::Journal& journal, Source source, SyncMode sync_mode,
              std::function<void()> retain);

  [[nodiscard]] Sequence durable() const { return durable_; }
  // Has a commit made soon. Unlike the calls below, it is safe under the source's lock.
  void request();

  // Returns once the records up to `through`, which must have been written, are durable.
  void await(Sequence through);
  void commit_with_snapshot();
  // Returns whether a record beyond `seen` became durable in time.
  bool await_news(Sequence seen, Deadline deadline, const std::stop_token& stop);

  // Commits what is left and closes the journal. Nothing may be written afterwards.
  void close();
  // From now on, `check` and all that waits throw OutcomeUnknown.
  void fail(const std::string& cause);
  void check() const;

  // Fills in those that are about commits.
  void count(Counters& counters) const;

 private:
  using Lock = std::unique_lock<std::mutex>;

  // The end of one commit. Each waiter is woken once, and needs no lock to leave.
  struct Finish {
    std::promise<void> signal;
    std::shared_future<void> waiting = signal.get_future();
  };

  // These three let the lock go.
  void lead(Lock& lock);
  void await_next(Lock& lock);
  static void await(Lock& lock, const Finish& finish);
  void serve(const std::stop_token& stop);

  journal::Journal* journal_;
  Source source_;
  SyncMode sync_mode_;
  std::atomic<Sequence> durable_;
  std::atomic<Sequence> taken_{};  // how far the commit under way may reach
  std::atomic<bool> failed_ = false;
  std::string failure_;  // written once, before `failed_`

  std::mutex close_mutex_;
  mutable std::mutex mutex_;
  Finish current_;  // while it is busy
  Finish next_;
  std::condition_variable_any news_;
  std::condition_variable_any wanted_;
  bool busy_ = false;
  bool requested_ = false;
  SnapshotPolicy snapshotting_ = SnapshotPolicy::when_due;  // of the next commit
  bool closed_ = false;
  Counters counters_;
  Maintenance keeper_;
  std::jthread thread_;
};

// Duration::max() from now is still a time that the standard library can wait for.
[[nodiscard]] GroupCommit::Deadline deadline_after(Duration timeout);

}  // namespace recount::core
