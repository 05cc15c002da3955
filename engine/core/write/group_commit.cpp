#include "engine/core/write/group_commit.hpp"

#include <algorithm>
#include <optional>
#include <utility>

namespace recount::core {

GroupCommit::GroupCommit(journal::Journal& journal, TakePending take_pending, SyncMode sync_mode,
                         Maintenance::Jobs jobs, const Log& log)
    : journal_(&journal),
      log_(&log),
      take_pending_(std::move(take_pending)),
      sync_mode_(sync_mode),
      durable_(journal.head()),
      maintenance_(journal, std::move(jobs), [this](const std::string& cause) { fail(cause); }),
      thread_([this](const std::stop_token& stop) { run_thread(stop); }) {}

void GroupCommit::request_commit() {
  const Lock lock(mutex_);
  commit_requested_ = true;
  if (!is_committing_) commit_wanted_.notify_one();
}

void GroupCommit::wait_until_durable(Sequence through) {
  while (durable_ < through) {
    Lock lock(mutex_);
    if (durable_ >= through) return;
    throw_if_failed();
    if (is_committing_ && through <= in_flight_head_) {
      wait_for_completion(lock, *current_);
    } else {
      wait_for_next_commit(lock);
    }
  }
}

void GroupCommit::wait_as_reader(Sequence through) {
  if (durable_ >= through) return;
  // A commit that has only just begun may turn out not to have the record.
  constexpr std::chrono::milliseconds longest_wait(10);
  if (Lock lock(mutex_); is_committing_ && through <= in_flight_head_)
    progress_.wait_for(lock, longest_wait, [&] { return durable_ >= through || failed_; });
  wait_until_durable(through);
}

void GroupCommit::wait_for_next_commit(Lock& lock) {
  if (!is_committing_ && waking_ == 0) return run_commit(lock);
  commit_requested_ = true;
  // The background thread ends the delay if a woken thread is slow to run.
  if (!is_committing_ && next_->waiters == 0) commit_wanted_.notify_one();
  wait_for_completion(lock, *next_);
}

void GroupCommit::wait_for_completion(Lock& lock, Completion& completion) {
  const std::uint32_t before = completion.commits_ended;
  ++completion.waiters;
  lock.unlock();
  completion.commits_ended.wait(before);
  finish_waking();
}

void GroupCommit::finish_waking() {
  if (--waking_ > 0) return;
  const Lock lock(mutex_);
  if (is_commit_wanted()) commit_wanted_.notify_one();
}

bool GroupCommit::is_commit_wanted() const {
  return commit_requested_ && !is_committing_ && !closed_;
}

bool GroupCommit::is_commit_delayed() const {
  return (next_->waiters > 0 ? waking_ > 0 : was_last_commit_large_) &&
         std::chrono::steady_clock::now() < end_of_delay_;
}

void GroupCommit::commit_with_snapshot(SnapshotPolicy policy) {
  Lock lock(mutex_);
  throw_if_failed();
  if (closed_) return;
  next_snapshot_policy_ = std::max(next_snapshot_policy_, policy);
  wait_for_next_commit(lock);
  maintenance_.wait_until_idle();
  throw_if_failed();
}

bool GroupCommit::wait_for_record_after(Sequence after, Deadline deadline,
                                        const std::stop_token& stop) {
  Lock lock(mutex_);
  progress_.wait_until(lock, stop, deadline,
                       [&] { return durable_ > after || failed_ || closed_; });
  throw_if_failed();
  if (durable_ > after) return true;
  if (closed_) throw_closed();
  return false;
}

void GroupCommit::close() {
  const std::scoped_lock closing(close_mutex_);
  Lock lock(mutex_);
  if (closed_) return;
  next_snapshot_policy_ = std::max(next_snapshot_policy_, SnapshotPolicy::on_closing);
  // Wait even if the engine has failed, so that no commit is in flight when `close` returns.
  wait_for_next_commit(lock);
  lock.lock();
  while (is_committing_ || commit_requested_) {
    wait_for_next_commit(lock);
    lock.lock();
  }
  closed_ = true;
  progress_.notify_all();
  lock.unlock();
  maintenance_.wait_until_idle();
  throw_if_failed();
  journal_->close();
}

void GroupCommit::fail(const std::string& cause) {
  const Lock lock(mutex_);
  if (failed_) return;
  if (journal::Replicator* replicator = journal_->replicator()) {
    replicator->end_term(cause);
  } else {
    log_->error("engine_failed", cause);
  }
  failure_ = cause;
  failed_ = true;
  progress_.notify_all();
}

void GroupCommit::throw_if_failed() const {
  // `fail` ends the term before it sets `failed_`, so a leader's failure is always Deposed.
  const bool has_failed = failed_;
  journal_->check_leading();
  if (has_failed) throw OutcomeUnknown(failure_);
  journal_->check_not_failed();
}

// The threads that serve a leader's requests cannot know when it begins to hand over.
void GroupCommit::throw_closed() const {
  if (journal_->replicator() != nullptr)
    throw Deposed(journal_->name() + ": this replica no longer leads, because it is handing over");
  throw UsageError(journal_->name() + ": the engine is closed");
}

void GroupCommit::copy_counters_to(Counters& counters) const {
  const Lock lock(mutex_);
  counters.records = counters_.records;
  counters.bytes = counters_.bytes;
  counters.syncs = counters_.syncs;
  counters.sync_time = counters_.sync_time;
  counters.slowest_sync = counters_.slowest_sync;
}

void GroupCommit::count_commit(const journal::Commit& commit, Duration took) {
  counters_.records += commit.records;
  counters_.bytes += commit.events.size() + commit.transitions.size();
  ++counters_.syncs;
  sync_durations_.observe(took);
  counters_.sync_time += took;
  counters_.slowest_sync = std::max(counters_.slowest_sync, took);
}

void GroupCommit::run_commit(Lock& lock) {
  constexpr Duration longest_delay = std::chrono::milliseconds(1);
  constexpr std::uint64_t records_in_large_commit = 64;
  const SnapshotPolicy snapshot_policy =
      std::exchange(next_snapshot_policy_, SnapshotPolicy::when_due);
  is_committing_ = true;
  commit_requested_ = false;
  in_flight_head_ = Sequence::last;
  std::swap(current_, next_);
  lock.unlock();
  std::optional<PendingCommit> committed;
  const auto began = std::chrono::steady_clock::now();
  try {
    PendingCommit pending = take_pending_(snapshot_policy);
    in_flight_head_ = journal_->head() + pending.commit.records;
    const Sequence head = commit_frame(*journal_, pending.commit, sync_mode_);
    maintenance_.on_commit(head, std::move(pending.snapshot));
    committed = std::move(pending);
  } catch (const std::exception& error) {
    fail(error.what());
  }
  const auto ended = std::chrono::steady_clock::now();
  lock.lock();
  is_committing_ = false;
  if (committed) is_snapshot_current_ = committed->is_snapshot_current;
  if (committed && committed->commit.records > 0) {
    durable_ = journal_->head();
    count_commit(committed->commit, ended - began);
    progress_.notify_all();
  }
  was_last_commit_large_ = committed && committed->commit.records >= records_in_large_commit;
  end_of_delay_ = ended + std::min(2 * (ended - began), longest_delay);
  Completion& finished = *current_;
  ++finished.commits_ended;
  const std::size_t waiters = std::exchange(finished.waiters, 0);
  if (waiters > 0) waking_ += waiters + 1;
  if (commit_requested_) commit_wanted_.notify_one();
  lock.unlock();
  if (waiters == 0) return;
  finished.commits_ended.notify_all();
  finish_waking();
}

void GroupCommit::run_thread(const std::stop_token& stop) {
  // After this long without a record, the thread runs an empty commit, which may take a snapshot.
  constexpr std::chrono::seconds idle_time(2);
  Lock lock(mutex_);
  while (!stop.stop_requested()) {
    const Sequence before = durable_;
    if (!commit_wanted_.wait_for(lock, stop, idle_time, [this] { return is_commit_wanted(); })) {
      if (stop.stop_requested() || durable_ != before || is_snapshot_current_ || is_committing_ ||
          closed_ || failed_)
        continue;
      next_snapshot_policy_ = std::max(next_snapshot_policy_, SnapshotPolicy::when_idle);
    } else if (is_commit_delayed()) {
      const Deadline end = end_of_delay_;  // A copy, because the wait releases the lock.
      commit_wanted_.wait_until(lock, end);
      continue;
    }
    run_commit(lock);
    lock.lock();
  }
}

GroupCommit::Deadline deadline_after(Duration timeout) {
  constexpr Duration decade = std::chrono::years(10);
  return std::chrono::steady_clock::now() + std::clamp(timeout, Duration::zero(), decade);
}

}  // namespace recount::core
