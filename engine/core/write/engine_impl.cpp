#include "engine/core/write/engine_impl.hpp"

#include <algorithm>
#include <exception>
#include <utility>

#include <fmt/core.h>

namespace recount::core {
namespace {

Stamp measured_stamp(Time time) { return {.time = time, .timing = Timing::measured}; }

// Makes the first change to the journal. This runs only after the Writer has accepted the journal,
// so that a refused open touches nothing. The commit also syncs any records that a crash left
// unsynced.
journal::Journal& start_writing(journal::Journal& journal, Writer& writer, Time now) {
  journal.start_writing();
  // A shared log can be pruned up to a deploy's snapshot only if an entry ends there.
  if (journal.replicator() != nullptr && writer.frame().records() > 0) writer.commit();
  writer.write_due_ticks(measured_stamp(now));
  writer.commit();
  return journal;
}

}  // namespace

EngineImpl::EngineImpl(std::shared_ptr<journal::Journal> journal, Engine::Options options,
                       SystemClocks system_clocks, WarmState warm)
    : journal_(std::move(journal)),
      most_queued_bytes_(options.most_queued_bytes),
      writer_(*journal_, options.rules, options.snapshot_interval,
              {.retention = options.retention,
               .clock = std::move(options.clock),
               .system_clocks = std::move(system_clocks),
               .is_live = true,
               .is_host = true},
              std::move(warm)),
      group_commit_(
          start_writing(*journal_, writer_, now()),
          [this](SnapshotPolicy snapshot_policy) {
            const Lock lock(mutex_);
            group_commit_.throw_if_failed();
            commit_requested_ = false;
            return writer_.take_pending(snapshot_policy);
          },
          options.sync ? SyncMode::sync : SyncMode::no_sync, [this] { writer_.prune(); }) {
  writer_.set_observer(
      [this](const Record& record, const Fold& fold) { on_record_applied(record, fold); });
  if (writer_.clock().runs_by_itself()) {
    timer_thread_ = std::jthread([this](const std::stop_token& stop) { run_timer_thread(stop); });
  }
}

EngineImpl::~EngineImpl() {
  try {
    close();
  } catch (...) {  // NOLINT(bugprone-empty-catch): call close() first to see a failure
  }
}

void EngineImpl::close() {
  forbid_in_batch("close");
  {
    const Lock lock(mutex_);
    closed_ = true;
  }
  group_commit_.close();
}

void EngineImpl::on_term_ended() {
  group_commit_.fail("the term has ended");
  term_ended_.request_stop();
}

void EngineImpl::forbid_in_batch(std::string_view call) const {
  if (is_batching()) throw UsageError(fmt::format("{} cannot be called inside a batch", call));
}

EngineImpl::Lock EngineImpl::acquire() {
  Lock lock = is_batching() ? Lock() : Lock(mutex_);
  group_commit_.throw_if_failed();
  if (closed_) group_commit_.throw_closed();
  return lock;
}

EngineImpl::Lock EngineImpl::acquire_for_change() {
  Lock lock = acquire();
  while (lock && writer_.frame().size_in_bytes() > most_queued_bytes_) {
    ++counters_.stalls;
    const Sequence queued = state_store().head;
    lock.unlock();
    group_commit_.wait_until_durable(queued);
    lock = acquire();
  }
  return lock;
}

const Resource* EngineImpl::find(const detail::Ref& ref) const {
  const Resource* found = state_store().find(ref.incarnation);
  const bool is_stale_handle = found != nullptr && ref.handle_epoch != 0 &&
                               found->handle_epoch != 0 && found->handle_epoch != ref.handle_epoch;
  return is_stale_handle ? nullptr : found;
}

// If a machine throws, the fold undoes the change and throws an Error, so the engine can continue.
// After any other exception, such as std::bad_alloc, the state may disagree with the open frame.
// The engine then fails every call until it is reopened.
void EngineImpl::run_or_fail_engine(auto work) {
  try {
    work();
  } catch (const Error&) {
    throw;
  } catch (const std::exception& error) {
    group_commit_.fail(
        fmt::format("{}: {}; open the journal again", journal_->name(), error.what()));
    throw;
  }
}

Outcome EngineImpl::write(Record record) {
  record.stamp = measured_stamp(now());
  Outcome outcome;
  run_or_fail_engine([&] { outcome = writer_.write(record); });
  return outcome;
}

Outcome EngineImpl::write_event(Record record, const Definition& machine, std::size_t event_index) {
  record.stamp = measured_stamp(now());
  Outcome outcome;
  run_or_fail_engine([&] {
    // Timers add to the catalog too, so they fire before the size is taken.
    writer_.write_due_ticks(record.stamp);
    const std::size_t catalog_size = catalog().size();
    record.catalog_id = catalog().event(machine, event_index);
    try {
      outcome = writer_.write(record);
    } catch (const Error&) {
      catalog().roll_back_to(catalog_size);
      throw;
    }
    if (outcome != Outcome::applied) catalog().roll_back_to(catalog_size);
  });
  return outcome;
}

void EngineImpl::batch(const std::function<void()>& work) {
  if (is_batching()) return run_with_savepoint(work);
  std::exception_ptr thrown;
  change([&] {
    // Fire the due timers before the savepoint, so that a rollback does not undo them.
    batch_time_ = now();
    run_or_fail_engine([this] { writer_.write_due_ticks(measured_stamp(batch_time_)); });
    batch_thread_ = std::this_thread::get_id();
    try {
      run_with_savepoint([&] {
        work();
        run_or_fail_engine([this] { publish_deferred(); });
      });
    } catch (...) {
      // The exception may describe state that is not yet durable, so it is rethrown only after the
      // commit.
      thrown = std::current_exception();
    }
    batch_thread_ = std::thread::id();
    return Outcome();
  }).check();
  if (thrown) std::rethrow_exception(thrown);
}

void EngineImpl::run_with_savepoint(const std::function<void()>& work) {
  const Writer::Savepoint savepoint = writer_.save();
  const std::size_t deferred_before = deferred_.size();
  try {
    work();
  } catch (...) {
    deferred_.resize(deferred_before);
    run_or_fail_engine([&] { writer_.roll_back(savepoint); });
    handle_epochs_.on_roll_back(state_store().head);
    wake_timer_thread();
    throw;
  }
  writer_.release();
}

void EngineImpl::tick() {
  change([this] {
    run_or_fail_engine([this, time = now()] { writer_.write_due_ticks(measured_stamp(time)); });
    return Outcome();
  }).check();
}

void EngineImpl::count_outcome(const Outcome& outcome) {
  if (outcome == Outcome::unchanged) ++counters_.unchanged;
  if (outcome == Outcome::refused) ++counters_.refusals;
  if (outcome == Outcome::conflict) ++counters_.conflicts;
}

Counters EngineImpl::counters() {
  const Lock lock = is_batching() ? Lock() : Lock(mutex_);
  Counters counters = counters_;
  group_commit_.copy_counters_to(counters);
  counters.unsynced_records = state_store().head - group_commit_.durable();
  counters.resources = state_store().size();
  return counters;
}

// Inside a batch, the notifications are deferred, because they cannot be taken back.
void EngineImpl::on_record_applied(const Record& record, const Fold& fold) {
  using Reason = Notification::Reason;
  const bool defers = is_batching();
  const auto notify = [&](Resource& resource, Reason reason) {
    const Notification notification{&resource, record.sequence, reason};
    defers ? deferred_.push_back(notification) : publish(notification);
  };
  const auto notify_with_parents = [&](Resource& resource, Reason reason) {
    notify(resource, reason);
    if (listeners_.empty()) return;
    for (Resource* parent : resource.parents()) notify(*parent, Reason::child_changed);
  };
  if (Resource* addressed = state_store().find(record.target())) {
    if (record.type == RecordType::create)
      addressed->handle_epoch = handle_epochs_.on_create(record.sequence);
    notify_with_parents(*addressed, Reason::addressed);
  }
  for (const auto& [resource, cause] : fold.changed()) {
    // A change without a cause is that of the addressed resource, which was handled above.
    if (cause != Cause()) notify_with_parents(*resource, Reason::timer_or_cascade);
  }
  if (const auto next = state_store().next_deadline(); next && next->time < awaited_deadline_) {
    wake_timer_thread();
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

EngineImpl::ListenerId EngineImpl::add_listener(Listener listener) {
  const Lock lock = acquire();
  for (const Resource* resource : state_store().sorted_by_incarnation()) listener(*resource, false);
  return listeners_.insert(listeners_.end(), std::move(listener));
}

void EngineImpl::remove_listener(ListenerId listener_id) {
  const Lock lock = is_batching() ? Lock() : Lock(mutex_);
  listeners_.erase(listener_id);
}

void EngineImpl::wake_timer_thread() {
  awaited_deadline_ = Time::min();
  deadline_changed_.notify_one();
}

void EngineImpl::run_timer_thread(const std::stop_token& stop) try {
  // The thread wakes regularly, so that it notices a leap of the system clock.
  constexpr std::chrono::seconds longest_sleep(1);
  Lock lock(mutex_);
  while (!stop.stop_requested() && !closed_) {
    group_commit_.throw_if_failed();
    const auto next = state_store().next_deadline();
    const Time time = now();
    if (writer_.clock().has_unwritten_note()) group_commit_.request_commit();
    awaited_deadline_ = next ? next->time : Time::max();
    if (awaited_deadline_ <= time) {
      writer_.write_due_ticks(measured_stamp(time));
      group_commit_.request_commit();
    } else {
      deadline_changed_.wait_for(lock, stop,
                                 std::min(awaited_deadline_, time + longest_sleep) - time,
                                 [this] { return awaited_deadline_ == Time::min(); });
    }
  }
} catch (const std::exception& error) {
  group_commit_.fail(error.what());
}

}  // namespace recount::core
