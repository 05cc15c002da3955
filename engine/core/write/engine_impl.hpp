#pragma once

// The state and the locking behind the public Engine and Handle classes.

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <span>
#include <stop_token>
#include <string_view>
#include <thread>
#include <utility>
#include <vector>

#include <recount/engine.hpp>

#include "engine/core/write/engine_mutex.hpp"
#include "engine/core/write/group_commit.hpp"
#include "engine/core/write/handle_epochs.hpp"
#include "engine/core/write/index_set.hpp"
#include "engine/core/write/writer.hpp"

namespace recount::core {

// The actor of the calling thread's changes, unless a change names its own. The runtime sets it
// during a pass.
inline thread_local std::string_view thread_actor;

// Owns a journal and its Writer, and shares them among threads under one lock.
//
// The state in memory runs ahead of the disk. Each call does its work under the lock, releases the
// lock, and then waits until the records that it saw are durable. So no caller sees state that a
// crash could lose, and nobody waits for the disk while holding the lock.
//
// A batch holds the lock throughout. Calls that the batch makes neither lock nor wait.
class EngineImpl {
 public:
  // Called for each resource that a record changed, and for the parents of that resource.
  // `addressed` is true if the record was addressed to the resource, and false if the change came
  // from a timer, a child or `terminate`. A note record is not announced. The call is made under
  // the lock, before the record is durable. The changes of a batch are announced when the outermost
  // batch succeeds, and never if it rolls back.
  using Listener = std::function<void(const Resource& resource, bool addressed)>;
  using ListenerId = std::list<Listener>::const_iterator;

  struct ChangeResult {
    Outcome outcome;
    Sequence depends_on{};  // This record must be durable before the host may see the outcome.
  };

  // What the engine's notes on a resource mean for its reconciler.
  struct Lifecycle {
    bool is_terminating = false;
    // The message of the last note record, or empty. It is valid while the lock is held.
    std::string_view failure;
  };

  [[nodiscard]] static EngineImpl& of(const Engine& engine) { return *engine.impl_; }

  EngineImpl(std::shared_ptr<journal::Journal> journal, Engine::Options options,
             SystemClocks system_clocks = {}, WarmState warm = {});
  ~EngineImpl();
  EngineImpl(const EngineImpl&) = delete;
  EngineImpl& operator=(const EngineImpl&) = delete;

  // These functions take the lock.

  // Runs `reader(state_store)` under the lock. The reader returns the last record that its result
  // depends on, and `read` then waits until that record is durable.
  void read(auto reader) {
    group_commit_.wait_until_durable(
        run_reader([&](const StateStore& state, ReadLock& /*lock*/) { return reader(state); }));
  }
  // Like `read`, for a long read, which is also given a ReadLock through which it shares the lock.
  void read_yielding(auto reader) { group_commit_.wait_as_reader(run_reader(reader)); }

  // Runs `work()` under the lock, where it may call `write`. Returns the outcome of `work` once
  // that outcome is durable.
  Outcome change(auto work, const Attribution& by = {}) {
    if (is_batching()) return apply_change(work, by).outcome;
    const auto began = std::chrono::steady_clock::now();
    ChangeResult result = apply_change(work, by);
    group_commit_.wait_until_durable(result.depends_on);
    send_durations_.observe(std::chrono::steady_clock::now() - began);
    return std::move(result.outcome);
  }

  // Like `change`, but does not wait. The background thread commits the records.
  ChangeResult post(auto work, const Attribution& by) {
    forbid_in_batch("post");
    return apply_change(
        [&] {
          if (!std::exchange(commit_requested_, true)) group_commit_.request_commit();
          return work();
        },
        by);
  }

  // <recount/engine.hpp> documents these four functions.
  void batch(const std::function<void()>& work, const Attribution& by = {});
  void tick();
  void close();
  [[nodiscard]] Counters counters();

  // Calls the listener at once for every existing resource, and then for each change.
  [[nodiscard]] ListenerId add_listener(Listener listener);
  void remove_listener(ListenerId listener_id);

  // The caller of these functions must hold the lock, by being inside `read`, `change` or `post`.

  // Stamps the record with the current time, and passes it to the Writer. Outside a batch, it
  // refuses a record that makes a duplicate in a unique index.
  Outcome write(Record record, Annotations annotations = {});
  // Like `write`, for an event of that machine. The event's type enters the catalog only if the
  // event applies.
  Outcome write_event(Record record, const Definition& machine, std::size_t event_index);
  // Runs `work` as a batch, and returns its outcome, or a refusal if it has made a duplicate.
  Outcome write_together(const std::function<Outcome()>& work);
  // The resources that the records of the open batch are addressed to, so far.
  [[nodiscard]] std::span<const Incarnation> addressed_in_batch() const { return addressed_; }
  [[nodiscard]] const KindIndex& index_of(const Definition& machine, ReadLock& lock) {
    return indexes_.of(machine, lock);
  }
  [[nodiscard]] const StateStore& state_store() const { return writer_.state_store(); }
  [[nodiscard]] Catalog& catalog() { return writer_.catalog(); }
  // Returns null if the resource has been removed, or if its creation was rolled back.
  [[nodiscard]] const Resource* find(const detail::Ref& ref) const;
  [[nodiscard]] Lifecycle lifecycle_of(const Resource& resource) const;
  // All the records of a batch have the same time.
  [[nodiscard]] Time now() { return is_batching() ? batch_time_ : writer_.now(); }
  [[nodiscard]] Duration skew() const { return writer_.clock().skew(); }
  // Counts a call that was answered from its idempotency key.
  void count_repeat() { ++counters_.repeats; }

  // These functions need no lock.

  // Throws UsageError, naming `call`, if this thread is inside a batch. A call that waits for a
  // commit would deadlock there, because a commit needs the lock that the batch holds.
  void forbid_in_batch(std::string_view call) const;
  [[nodiscard]] const Rules& rules() const { return writer_.rules(); }
  [[nodiscard]] const DeployReport& deploy_report() const { return writer_.deploy_report(); }
  [[nodiscard]] bool is_host_journal() const { return writer_.is_host_journal(); }
  [[nodiscard]] Sequence verified_from() const { return writer_.verified_from(); }
  [[nodiscard]] const Log& log() const { return log_; }
  [[nodiscard]] const Histogram& send_durations() const { return send_durations_; }
  [[nodiscard]] journal::Journal& journal() { return *journal_; }
  [[nodiscard]] GroupCommit& group_commit() { return group_commit_; }
  [[nodiscard]] const HandleEpochs& handle_epochs() const { return handle_epochs_; }
  // Call it once the lease of a shared journal has ended. It wakes the calls that are waiting.
  void on_term_ended();
  [[nodiscard]] std::stop_token term_ended() const { return term_ended_.get_token(); }
  // Hold this lock from reading a cursor until changing it. Take it before the engine's lock.
  [[nodiscard]] std::unique_lock<std::mutex> lock_cursors() {
    return std::unique_lock(cursor_mutex_);
  }
  // Hold this lock throughout a `forget`. Take it before any other lock.
  [[nodiscard]] std::unique_lock<std::mutex> lock_erasure() {
    return std::unique_lock(erasure_mutex_);
  }

 private:
  using Lock = std::unique_lock<EngineMutex>;

  // Says that a record changed a resource, or a child of that resource.
  struct Notification {
    enum class Reason : std::uint8_t { addressed, timer_or_cascade, child_changed, note };

    Resource* resource = nullptr;
    Sequence sequence{};
    Reason reason{};
  };

  // Returns the record that must be durable before the result is used, which inside a batch is
  // none.
  Sequence run_reader(auto reader) {
    Lock lock = acquire();
    EngineReadLock read_lock(lock);
    const Sequence read_up_to = reader(state_store(), read_lock);
    return lock ? std::min(read_up_to, state_store().head) : Sequence::none;
  }

  ChangeResult apply_change(auto work, const Attribution& by) {
    const Lock lock = acquire_for_change();
    const Attribution outer = lock ? Attribution{.actor = thread_actor} : attribution_;
    attribution_ = by.within(outer);
    try {
      Outcome outcome = work();
      attribution_ = outer;
      if (lock) indexes_.update();
      count_outcome(outcome);
      return {.outcome = std::move(outcome), .depends_on = state_store().head};
    } catch (...) {
      attribution_ = outer;
      if (lock) indexes_.update();
      // The failed record has been undone, but timers may have fired before it. Nobody is going to
      // wait for their records, so ask for a commit.
      group_commit_.request_commit();
      throw;
    }
  }

  // Whether the calling thread is inside a batch.
  [[nodiscard]] bool is_batching() const { return batch_thread_ == std::this_thread::get_id(); }
  // Takes the lock, and throws if the engine has failed or is closed. A thread that is inside a
  // batch already holds the lock, and gets an empty Lock.
  [[nodiscard]] Lock acquire();
  // Like `acquire`, but applies backpressure: it waits while the open frame is too large.
  [[nodiscard]] Lock acquire_for_change();
  Outcome write_unchecked(Record record, Annotations annotations);
  Outcome write_event_unchecked(Record record, const Definition& machine, std::size_t event_index);
  void write_due_ticks(Time time);
  void write_last_uptime();
  void run_as_batch(const std::function<void()>& work);
  void run_with_savepoint(const std::function<void()>& work);
  void run_or_fail_engine(auto work);
  void count_outcome(const Outcome& outcome);
  void on_record_applied(const Record& record, const Fold& fold);
  void publish(const Notification& notification);
  void publish_deferred();
  void wake_timer_thread();
  void run_timer_thread(const std::stop_token& stop);

  std::shared_ptr<journal::Journal> journal_;
  Log log_;
  Histogram send_durations_;
  std::stop_source term_ended_;
  std::size_t most_queued_bytes_;
  std::atomic<std::thread::id> batch_thread_;  // The thread that is inside a batch, if any.
  std::mutex cursor_mutex_;
  std::mutex erasure_mutex_;

  EngineMutex mutex_;  // Guards the members from here to `deadline_changed_`.
  Writer writer_;
  IndexSet indexes_;
  Attribution attribution_;  // Of the change that is being made.
  Time batch_time_{};
  Sequence before_batch_{};  // The last record before the open batch.
  std::vector<Incarnation> addressed_;
  HandleEpochs handle_epochs_;
  bool commit_requested_ = false;  // Whether a `post` has asked to commit the open frame.
  bool closed_ = false;
  Counters counters_;
  std::list<Listener> listeners_;
  // The notifications of the open batch. A rollback drops the ones that it covers.
  std::vector<Notification> deferred_;
  // The deadline that the timer thread is sleeping until. `Time::min()` tells the thread to look at
  // the timers again.
  Time awaited_deadline_ = Time::min();
  std::condition_variable_any deadline_changed_;

  // These members own threads. They come last, so that the threads stop before the rest goes.
  GroupCommit group_commit_;
  std::jthread timer_thread_;  // Runs only if the engine uses the system clock.
};

}  // namespace recount::core
