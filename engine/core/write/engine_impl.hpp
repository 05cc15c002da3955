#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <string_view>
#include <thread>
#include <utility>
#include <vector>

#include <recount/engine.hpp>

#include "engine/core/write/group_commit.hpp"
#include "engine/core/write/writer.hpp"

namespace recount::core {

// Shares one writer among threads. The state runs ahead of the disk, under one lock; a call lets
// the lock go and then waits until what it saw is durable, so that nobody waits for the disk with
// the lock held.
class EngineImpl {
 public:
  // Called for each resource that a record changed, and for the parents of that resource.
  // `addressed` is true if the record was addressed to the resource, and false if the change came
  // from a timer or a child. The call is made under the lock, before the record is durable. The
  // changes of a batch are announced when the outermost batch succeeds, and never if it rolls back.
  using Listener = std::function<void(const Resource& resource, bool addressed)>;
  using Listening = std::list<Listener>::const_iterator;

  struct Written {
    Outcome outcome;
    Sequence needs{};  // to be durable before the outcome is shown
  };

  [[nodiscard]] static EngineImpl& of(const Engine& engine) { return *engine.live_; }

  EngineImpl(std::unique_ptr<journal::Journal> journal, Engine::Options options);
  ~EngineImpl();
  EngineImpl(const EngineImpl&) = delete;
  EngineImpl& operator=(const EngineImpl&) = delete;
  void close();

  // Runs `look(state_store)` under the lock. That returns the last record that what it saw depends
  // on.
  void read(auto look) {
    Lock lock = enter();
    const Sequence needs = std::min(look(state_store()), state_store().head);
    if (!lock) return;
    lock.unlock();
    committer_.await(needs);
  }

  // Runs `work()` under the lock, where it may call `write`, and waits for its outcome.
  Outcome change(auto work) {
    Written written = begin_change(work);
    if (!is_batching()) committer_.await(written.needs);
    return std::move(written.outcome);
  }

  // Likewise, but leaves the commit to another thread.
  Written post(auto work) {
    forbid_in_batch("post");
    return begin_change([&] {
      if (!std::exchange(requested_, true)) committer_.request();
      return work();
    });
  }

  void batch(const std::function<void()>& work);
  void tick();
  void forbid_in_batch(std::string_view call) const;

  // These need the lock.
  Outcome write(Record record);
  [[nodiscard]] const StateStore& state_store() const { return writer_.state_store(); }
  [[nodiscard]] Catalog& catalog() { return writer_.catalog(); }
  [[nodiscard]] const Resource* find(const detail::Ref& ref) const;
  [[nodiscard]] Time now() { return is_batching() ? batch_time_ : writer_.now(); }
  [[nodiscard]] Duration skew() const { return writer_.clock().skew(); }
  void count_repeat() { ++counters_.repeats; }

  [[nodiscard]] const Rules& rules() const { return writer_.rules(); }
  [[nodiscard]] journal::Journal& journal() { return *journal_; }
  [[nodiscard]] GroupCommit& committer() { return committer_; }
  [[nodiscard]] Counters counters();

  // It is first told of every resource that there is.
  [[nodiscard]] Listening listen(Listener listener);
  void stop_listening(Listening listening);

 private:
  using Lock = std::unique_lock<std::mutex>;

  // Says that a record changed a resource, or a child of that resource.
  struct Notification {
    enum class Reason : std::uint8_t { addressed, timer_or_cascade, child_changed };

    Resource* resource = nullptr;
    Sequence sequence{};
    Reason reason{};
  };

  Written begin_change(auto work) {
    const Lock lock = enter_to_change();
    try {
      Outcome outcome = work();
      count(outcome);
      return {.outcome = std::move(outcome), .needs = state_store().head};
    } catch (...) {
      committer_.request();  // the record is undone, but not the timers that fired before it
      throw;
    }
  }

  [[nodiscard]] bool is_batching() const { return batcher_ == std::this_thread::get_id(); }
  // The thread of a batch has the lock already, and gets an empty one.
  [[nodiscard]] Lock enter();
  [[nodiscard]] Lock enter_to_change();
  void run_undoably(const std::function<void()>& work);
  void or_fail(auto work);
  void count(const Outcome& outcome);
  void announce(const Record& record, const Fold& fold);
  void publish(const Notification& notification);
  void publish_deferred();
  void fire_timers(const std::stop_token& stop);

  std::unique_ptr<journal::Journal> journal_;
  std::size_t most_queued_bytes_;
  std::atomic<std::thread::id> batcher_;

  std::mutex mutex_;
  Writer writer_;
  Time batch_time_{};
  std::uint32_t handle_epoch_ = 1;
  bool requested_ = false;  // a commit of the open frame
  bool closed_ = false;
  Counters counters_;
  std::list<Listener> listeners_;
  // The notifications of the open batch. A rollback drops the ones that it covers.
  std::vector<Notification> deferred_;
  Time alarm_ = Time::min();  // the deadline that the timers' thread is waiting for
  std::condition_variable_any alarm_moved_;

  GroupCommit committer_;
  std::jthread timers_;
};

}  // namespace recount::core
