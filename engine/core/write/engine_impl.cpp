#include "engine/core/write/engine_impl.hpp"

#include <algorithm>
#include <exception>
#include <utility>

#include <fmt/core.h>

namespace recount::core {
namespace {

Stamp measured(Time time) { return {.time = time, .timing = Timing::measured}; }

// Once the writer has passed its checks. What a crash left unsynced becomes durable here.
journal::Journal& started(journal::Journal& journal, Writer& writer, Time now) {
  journal.start_writing();
  writer.advance(measured(now));
  writer.commit();
  return journal;
}

}  // namespace

EngineImpl::EngineImpl(std::unique_ptr<journal::Journal> journal, Engine::Options options)
    : journal_(std::move(journal)),
      most_queued_bytes_(options.most_queued_bytes),
      writer_(*journal_, std::move(options.rules), options.snapshot_interval,
              {.retention = options.retention, .clock = std::move(options.clock)}),
      committer_(
          started(*journal_, writer_, now()),
          [this](SnapshotPolicy snapshotting) {
            const Lock lock(mutex_);
            committer_.check();
            requested_ = false;
            return writer_.take(snapshotting);
          },
          options.sync ? SyncMode::sync : SyncMode::no_sync, [this] { writer_.prune(); }) {
  writer_.observe([this](const Record& record, const Fold& fold) { announce(record, fold); });
  if (writer_.clock().is_real()) {
    timers_ = std::jthread([this](const std::stop_token& stop) { fire_timers(stop); });
  }
}

EngineImpl::~EngineImpl() {
  try {
    close();
  } catch (...) {  // NOLINT(bugprone-empty-catch): a host that wants to know calls close itself
  }
}

void EngineImpl::close() {
  forbid_in_batch("close");
  {
    const Lock lock(mutex_);
    closed_ = true;
  }
  committer_.close();
}

void EngineImpl::forbid_in_batch(std::string_view call) const {
  if (is_batching()) throw UsageError(fmt::format("{} cannot be called inside a batch", call));
}

EngineImpl::Lock EngineImpl::enter() {
  Lock lock = is_batching() ? Lock() : Lock(mutex_);
  committer_.check();
  if (closed_) throw UsageError(journal_->name() + ": the engine is closed");
  return lock;
}

EngineImpl::Lock EngineImpl::enter_to_change() {
  Lock lock = enter();
  while (lock && writer_.frame().size_in_bytes() > most_queued_bytes_) {
    ++counters_.stalls;
    const Sequence queued = state_store().head;
    lock.unlock();
    committer_.await(queued);
    lock = enter();
  }
  return lock;
}

const Resource* EngineImpl::find(const detail::Ref& ref) const {
  const Resource* found = state_store().find(ref.incarnation);
  const bool successor = found != nullptr && ref.handle_epoch != 0 && found->handle_epoch != 0 &&
                         found->handle_epoch != ref.handle_epoch;
  return successor ? nullptr : found;
}

// The fold undoes what a machine spoils. After anything else, such as a lack of memory, the state
// may differ from the frame.
void EngineImpl::or_fail(auto work) {
  try {
    work();
  } catch (const Error&) {
    throw;
  } catch (const std::exception& error) {
    committer_.fail(fmt::format("{}: {}; open the journal again", journal_->name(), error.what()));
    throw;
  }
}

Outcome EngineImpl::write(Record record) {
  record.stamp = measured(now());
  Outcome outcome;
  or_fail([&] { outcome = writer_.write(record); });
  return outcome;
}

void EngineImpl::batch(const std::function<void()>& work) {
  if (is_batching()) return run_undoably(work);
  std::exception_ptr thrown;
  change([&] {
    // So that undoing it takes back no timer that was due anyway.
    batch_time_ = now();
    or_fail([this] { writer_.advance(measured(batch_time_)); });
    batcher_ = std::this_thread::get_id();
    try {
      run_undoably([&] {
        work();
        or_fail([this] { publish_deferred(); });
      });
    } catch (...) {
      thrown = std::current_exception();  // it may tell of what is not yet durable
    }
    batcher_ = std::thread::id();
    return Outcome();
  }).check();
  if (thrown) std::rethrow_exception(thrown);
}

void EngineImpl::run_undoably(const std::function<void()>& work) {
  const Writer::Savepoint savepoint = writer_.save();
  const std::size_t deferred_before = deferred_.size();
  try {
    work();
  } catch (...) {
    ++handle_epoch_;
    deferred_.resize(deferred_before);
    or_fail([&] { writer_.roll_back(savepoint); });
    alarm_ = Time::min();
    alarm_moved_.notify_one();
    throw;
  }
  writer_.release();
}

void EngineImpl::tick() {
  change([this] {
    or_fail([this, time = now()] { writer_.advance(measured(time)); });
    return Outcome();
  }).check();
}

void EngineImpl::count(const Outcome& outcome) {
  if (outcome == Outcome::unchanged) ++counters_.unchanged;
  if (outcome == Outcome::refused) ++counters_.refusals;
  if (outcome == Outcome::conflict) ++counters_.conflicts;
}

Counters EngineImpl::counters() {
  const Lock lock = is_batching() ? Lock() : Lock(mutex_);
  Counters counters = counters_;
  committer_.count(counters);
  counters.unsynced_records = state_store().head - committer_.durable();
  counters.resources = state_store().size();
  return counters;
}

void EngineImpl::announce(const Record& record, const Fold& fold) {
  using Reason = Notification::Reason;
  const bool defers = is_batching();
  const auto notify = [&](Resource& resource, Reason reason) {
    const Notification notification{&resource, record.sequence, reason};
    defers ? deferred_.push_back(notification) : publish(notification);
  };
  const auto tell = [&](Resource& resource, Reason reason) {
    notify(resource, reason);
    if (listeners_.empty()) return;
    for (Resource* parent : resource.parents()) notify(*parent, Reason::child_changed);
  };
  if (Resource* addressed = state_store().find(record.target())) {
    if (record.type == RecordType::create) addressed->handle_epoch = handle_epoch_;
    tell(*addressed, Reason::addressed);
  }
  for (const auto& [resource, cause] : fold.changed()) {
    if (cause != Cause()) tell(*resource, Reason::timer_or_cascade);
  }
  if (const auto next = state_store().next_deadline(); next && next->time < alarm_) {
    alarm_ = Time::min();
    alarm_moved_.notify_one();
  }
}

void EngineImpl::publish(const Notification& notification) {
  const auto& [resource, sequence, reason] = notification;
  if (reason != Notification::Reason::child_changed) resource->changed = sequence;
  for (const Listener& listener : listeners_)
    listener(*resource, reason == Notification::Reason::addressed);
}

// Must run before the batch releases its savepoint, because the savepoint is what keeps the
// resources that the batch removed in memory.
void EngineImpl::publish_deferred() {
  for (const Notification& notification : deferred_) {
    if (notification.resource->is_present) publish(notification);
  }
  deferred_.clear();
}

EngineImpl::Listening EngineImpl::listen(Listener listener) {
  const Lock lock = enter();
  for (const Resource* resource : state_store().sorted_by_incarnation()) listener(*resource, false);
  return listeners_.insert(listeners_.end(), std::move(listener));
}

void EngineImpl::stop_listening(Listening listening) {
  const Lock lock = is_batching() ? Lock() : Lock(mutex_);
  listeners_.erase(listening);
}

void EngineImpl::fire_timers(const std::stop_token& stop) try {
  // So that a jump of the clock is noticed.
  constexpr std::chrono::seconds longest_sleep(1);
  Lock lock(mutex_);
  while (!stop.stop_requested() && !closed_) {
    committer_.check();
    const auto next = state_store().next_deadline();
    const Time time = now();
    alarm_ = next ? next->time : Time::max();
    if (alarm_ <= time) {
      writer_.advance(measured(time));
      committer_.request();
    } else {
      alarm_moved_.wait_for(lock, stop, std::min(alarm_, time + longest_sleep) - time,
                            [this] { return alarm_ == Time::min(); });
    }
  }
} catch (const std::exception& error) {
  committer_.fail(error.what());
}

}  // namespace recount::core
