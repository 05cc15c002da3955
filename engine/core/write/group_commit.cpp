#include "engine/core/write/group_commit.hpp"

#include <algorithm>
#include <optional>
#include <utility>

namespace recount::core {

GroupCommit::GroupCommit(journal::Journal& journal, Source source, SyncMode sync_mode,
                         std::function<void()> retain)
    : journal_(&journal),
      source_(std::move(source)),
      sync_mode_(sync_mode),
      durable_(journal.head()),
      keeper_(journal, std::move(retain), [this](const std::string& cause) { fail(cause); }),
      thread_([this](const std::stop_token& stop) { serve(stop); }) {}

void GroupCommit::request() {
  const Lock lock(mutex_);
  requested_ = true;
  if (!busy_) wanted_.notify_one();
}

void GroupCommit::await(Sequence through) {
  while (durable_ < through) {
    Lock lock(mutex_);
    if (durable_ >= through) return;
    check();
    if (busy_ && through <= taken_) {
      await(lock, current_);
    } else {
      await_next(lock);
    }
  }
}

void GroupCommit::await_next(Lock& lock) {
  if (!busy_ && !requested_) return lead(lock);
  requested_ = true;
  await(lock, next_);
}

void GroupCommit::await(Lock& lock, const Finish& finish) {
  const std::shared_future<void> waiting = finish.waiting;
  lock.unlock();
  waiting.wait();
}

void GroupCommit::commit_with_snapshot() {
  Lock lock(mutex_);
  check();
  if (closed_) return;
  snapshotting_ = SnapshotPolicy::now;
  await_next(lock);
  keeper_.catch_up();
  check();
}

bool GroupCommit::await_news(Sequence seen, Deadline deadline, const std::stop_token& stop) {
  Lock lock(mutex_);
  news_.wait_until(lock, stop, deadline, [&] { return durable_ > seen || failed_ || closed_; });
  check();
  if (durable_ > seen) return true;
  if (closed_) throw UsageError(journal_->name() + ": the engine is closed");
  return false;
}

void GroupCommit::close() {
  const std::scoped_lock closing(close_mutex_);
  Lock lock(mutex_);
  if (closed_) return;
  snapshotting_ = std::max(snapshotting_, SnapshotPolicy::on_closing);
  // Even after a failure, so that nothing is under way when this returns.
  for (await_next(lock), lock.lock(); busy_ || requested_; lock.lock()) await_next(lock);
  closed_ = true;
  news_.notify_all();
  lock.unlock();
  keeper_.catch_up();
  check();
  journal_->close();
}

void GroupCommit::fail(const std::string& cause) {
  const Lock lock(mutex_);
  if (failed_) return;
  failure_ = cause;
  failed_ = true;
  news_.notify_all();
}

void GroupCommit::check() const {
  if (failed_) throw OutcomeUnknown(failure_);
  journal_->check_not_failed();
}

void GroupCommit::count(Counters& counters) const {
  const Lock lock(mutex_);
  counters.records = counters_.records;
  counters.bytes = counters_.bytes;
  counters.syncs = counters_.syncs;
  counters.sync_time = counters_.sync_time;
  counters.slowest_sync = counters_.slowest_sync;
}

void GroupCommit::lead(Lock& lock) {
  const SnapshotPolicy snapshotting = std::exchange(snapshotting_, SnapshotPolicy::when_due);
  busy_ = true;
  requested_ = false;
  taken_ = Sequence::last;
  current_ = std::exchange(next_, {});
  lock.unlock();
  std::optional<PendingCommit> stored;
  const auto began = std::chrono::steady_clock::now();
  try {
    PendingCommit parcel = source_(snapshotting);
    taken_ = journal_->head() + parcel.commit.records;
    const Sequence head = commit_frame(*journal_, parcel.commit, sync_mode_);
    keeper_.note(head, std::move(parcel.snapshot));
    stored = std::move(parcel);
  } catch (const std::exception& error) {
    fail(error.what());
  }
  const Duration took = std::chrono::steady_clock::now() - began;
  lock.lock();
  busy_ = false;
  if (stored && stored->commit.records > 0) {
    durable_ = journal_->head();
    counters_.records += stored->commit.records;
    counters_.bytes += stored->commit.events.size() + stored->commit.transitions.size();
    ++counters_.syncs;
    counters_.sync_time += took;
    counters_.slowest_sync = std::max(counters_.slowest_sync, took);
    news_.notify_all();
  }
  std::promise<void> finished = std::move(current_.signal);
  if (requested_) wanted_.notify_one();
  lock.unlock();
  finished.set_value();
}

void GroupCommit::serve(const std::stop_token& stop) {
  Lock lock(mutex_);
  while (wanted_.wait(lock, stop, [this] { return requested_ && !busy_ && !closed_; })) {
    lead(lock);
    lock.lock();
  }
}

GroupCommit::Deadline deadline_after(Duration timeout) {
  constexpr Duration decade = std::chrono::years(10);
  return std::chrono::steady_clock::now() + std::clamp(timeout, Duration::zero(), decade);
}

}  // namespace recount::core
