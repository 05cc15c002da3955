#include "engine/core/committer.hpp"

#include <algorithm>
#include <optional>

namespace recount::core {

Committer::Committer(journal::Journal& journal, Source source)
    : journal_(&journal),
      source_(std::move(source)),
      durable_(journal.head()),
      thread_([this](const std::stop_token& stop) { serve(stop); }) {}

void Committer::request() {
  const Lock lock(mutex_);
  requested_ = true;
  if (!busy_) wanted_.notify_one();
}

void Committer::await(Sequence through) {
  if (durable_ >= through) return;
  Lock lock(mutex_);
  while (durable_ < through) {
    check();
    if (busy_) {
      finished_.wait(lock);
    } else {
      lead(lock, false);
    }
  }
}

void Committer::commit_with_snapshot() {
  Lock lock(mutex_);
  finished_.wait(lock, [this] { return !busy_; });
  check();
  if (!closed_) lead(lock, true);
  check();
}

bool Committer::await_news(Sequence seen, Deadline deadline, const std::stop_token& stop) {
  Lock lock(mutex_);
  news_.wait_until(lock, stop, deadline, [&] { return durable_ > seen || failed_ || closed_; });
  check();
  if (durable_ > seen) return true;
  if (closed_) throw UsageError(journal_->name() + ": the engine is closed");
  return false;
}

void Committer::close() {
  Lock lock(mutex_);
  finished_.wait(lock, [this] { return !busy_; });
  if (closed_) return;
  if (!failed_) lead(lock, false);
  closed_ = true;
  news_.notify_all();
  check();
  journal_->close();
}

void Committer::fail(const std::string& cause) {
  const Lock lock(mutex_);
  if (failed_) return;
  failure_ = cause;
  failed_ = true;
  finished_.notify_all();
  news_.notify_all();
}

void Committer::check() const {
  if (failed_) throw OutcomeUnknown(failure_);
  journal_->check_sound();
}

void Committer::count(Counters& counters) const {
  const Lock lock(mutex_);
  counters.records = counters_.records;
  counters.bytes = counters_.bytes;
  counters.syncs = counters_.syncs;
  counters.sync_time = counters_.sync_time;
  counters.slowest_sync = counters_.slowest_sync;
}

void Committer::lead(Lock& lock, bool with_snapshot) {
  busy_ = true;
  requested_ = false;
  lock.unlock();
  std::optional<Parcel> stored;
  const auto began = std::chrono::steady_clock::now();
  try {
    Parcel parcel = source_(with_snapshot);
    parcel.store_in(*journal_);
    journal_->sync(journal_->head());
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
  finished_.notify_all();
  if (requested_) wanted_.notify_one();
}

void Committer::serve(const std::stop_token& stop) {
  Lock lock(mutex_);
  while (
      wanted_.wait(lock, stop, [this] { return requested_ && !busy_ && !failed_ && !closed_; })) {
    lead(lock, false);
  }
}

Committer::Deadline deadline_after(Duration timeout) {
  constexpr Duration decade = std::chrono::years(10);
  return std::chrono::steady_clock::now() + std::clamp(timeout, Duration::zero(), decade);
}

}  // namespace recount::core
