#include "engine/core/write/engine_impl.hpp"

#include <algorithm>
#include <exception>
#include <tuple>
#include <utility>

#include <fmt/format.h>

#include "engine/core/state/engine_notes.hpp"

namespace recount::core {
namespace {

Stamp measured_stamp(Time time) { return {.time = time, .timing = Timing::measured}; }

void log_deploy(const journal::Journal& journal, Sequence record, Writer& writer, const Log& log) {
  const DeployReport& report = writer.deploy_report();
  std::string text =
      fmt::format("{}: the rules have changed at record {}", journal.name(), number(record));
  for (const DeployReport::Kind& kind : report.kinds) {
    text += fmt::format("; {} went from revision {} to {}, and its state was {}", kind.name,
                        kind.old_revision, kind.revision, name_of(kind.method));
  }
  if (report.kinds.empty()) {
    text += "; the machines are now";
    for (const Ruleset::Machine& machine : writer.state_store().ruleset.machines)
      text += ' ' + machine.name;
  }
  text += fmt::format("; resources changed: {}", report.changed_resources);
  if (report.refused_event_count > 0)
    text += fmt::format("; events that no longer apply: {}", report.refused_event_count);
  log.write({report.keeps_state() ? LogMessage::Level::info : LogMessage::Level::warning,
             "rules_changed", std::move(text)});
}

// Makes the first change to the journal. This runs only after the Writer has accepted the journal,
// so that a refused open touches nothing. The commit also syncs any records that a crash left
// unsynced.
journal::Journal& start_writing(journal::Journal& journal, Writer& writer, Time now,
                                const Log& log) {
  const bool is_deploy = writer.frame().records() > 0;
  journal.start_writing();
  // A shared log can be pruned up to a deploy's snapshot only if an entry ends there.
  if (journal.replicator() != nullptr && is_deploy) writer.commit();
  const Sequence deploy_record = writer.state_store().head;
  writer.write_downtime(now);
  writer.write_due_ticks(measured_stamp(now));
  writer.commit();
  if (is_deploy) log_deploy(journal, deploy_record, writer, log);
  return journal;
}

}  // namespace

EngineImpl::EngineImpl(std::shared_ptr<journal::Journal> journal, Engine::Options options,
                       SystemClocks system_clocks, WarmState warm)
    : journal_(std::move(journal)),
      log_(std::move(options.log)),
      most_queued_bytes_(options.most_queued_bytes),
      writer_(*journal_, options.rules, options.snapshot_interval,
              {.retention = options.retention,
               .clock = std::move(options.clock),
               .system_clocks = std::move(system_clocks),
               .is_live = true,
               .is_host = true,
               .log = &log_},
              std::move(warm)),
      indexes_(state_store(), rules(), log_),
      group_commit_(
          start_writing(*journal_, writer_, now(), log_),
          [this](SnapshotPolicy snapshot_policy) {
            const Lock lock(mutex_);
            group_commit_.throw_if_failed();
            commit_requested_ = false;
            return writer_.take_pending_and_freeze(snapshot_policy);
          },
          options.sync ? SyncMode::sync : SyncMode::no_sync,
          {.encode =
               [this](FrozenSnapshot& snapshot) {
                 // About 100 µs at a time, so that busy writers do not make it copy most resources.
                 constexpr std::size_t least_steps = 256;
                 Lock lock(mutex_);
                 EngineReadLock read_lock(lock);
                 read_lock.least_steps = least_steps;
                 snapshot.encode(read_lock);
               },
           .prune = [this] { writer_.prune(); }},
          log_) {
  indexes_.update();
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

void EngineImpl::write_last_uptime() try {
  group_commit_.throw_if_failed();
  run_or_fail_engine([this] { writer_.write_uptime(now(), true); });
} catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): closing reports the failure
}

void EngineImpl::close() {
  forbid_in_batch("close");
  {
    const Lock lock(mutex_);
    if (!std::exchange(closed_, true) && has_uptime_timer(rules())) write_last_uptime();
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

EngineImpl::Lifecycle EngineImpl::lifecycle_of(const Resource& resource) const {
  const StringPool& strings = state_store().strings;
  const std::string_view note = find_engine_note(resource, strings, NoteType::reconciler_failure);
  return {is_terminating(resource, strings),
          note.substr(std::min(note.size(), reconciler_note_prefix.size()))};
}

void EngineImpl::write_due_ticks(Time time) {
  run_or_fail_engine([&] { writer_.write_due_ticks(measured_stamp(time)); });
}

Outcome EngineImpl::write(Record record, Annotations annotations) {
  if (!indexes_.has_unique() || is_batching())
    return write_unchecked(record, std::move(annotations));
  return write_together([&] { return write_unchecked(record, std::move(annotations)); });
}

Outcome EngineImpl::write_unchecked(Record record, Annotations annotations) {
  if (record.stamp.timing == Timing::unknown) record.stamp = measured_stamp(now());
  record.continues_batch = is_batching() && state_store().head > before_batch_;
  annotations.by = attribution_;
  Outcome outcome;
  run_or_fail_engine([&] { outcome = writer_.write(record, std::move(annotations)); });
  return outcome;
}

Outcome EngineImpl::write_event(Record record, const Definition& machine, std::size_t event_index) {
  if (!indexes_.has_unique() || is_batching())
    return write_event_unchecked(record, machine, event_index);
  return write_together([&] { return write_event_unchecked(record, machine, event_index); });
}

Outcome EngineImpl::write_event_unchecked(Record record, const Definition& machine,
                                          std::size_t event_index) {
  record.stamp = measured_stamp(now());
  // Timers add to the catalog too, so they fire before the size is taken.
  write_due_ticks(record.stamp.time);
  const std::size_t catalog_size = catalog().size();
  run_or_fail_engine([&] { record.catalog_id = catalog().event(machine, event_index); });
  try {
    Outcome outcome = write_unchecked(record, {});
    if (outcome != Outcome::applied) catalog().roll_back_to(catalog_size);
    return outcome;
  } catch (const Error&) {
    catalog().roll_back_to(catalog_size);
    throw;
  }
}

Outcome EngineImpl::write_together(const std::function<Outcome()>& work) try {
  Outcome outcome;
  run_as_batch([&] { outcome = work(); });
  return outcome;
} catch (const DuplicateValue& duplicate) {
  return duplicate.outcome();
}

void EngineImpl::batch(const std::function<void()>& work, const Attribution& by) {
  std::exception_ptr thrown;
  const auto run = [&] {
    try {
      run_as_batch(work);
    } catch (const DuplicateValue& duplicate) {
      thrown = std::current_exception();
      return duplicate.outcome();
    } catch (...) {
      // The exception may describe state that is not yet durable, so it is rethrown only after the
      // commit.
      thrown = std::current_exception();
    }
    return Outcome();
  };
  std::ignore = change(run, by);
  if (thrown) std::rethrow_exception(thrown);
}

void EngineImpl::run_as_batch(const std::function<void()>& work) {
  if (is_batching()) return run_with_savepoint(work);
  // Fire the due timers before the savepoint, so that a rollback does not undo them.
  batch_time_ = now();
  write_due_ticks(batch_time_);
  indexes_.update();
  before_batch_ = state_store().head;
  addressed_.clear();
  batch_thread_ = std::this_thread::get_id();
  try {
    run_with_savepoint([&] {
      work();
      indexes_.update_and_check();
      run_or_fail_engine([this] { publish_deferred(); });
    });
  } catch (...) {
    batch_thread_ = std::thread::id();
    indexes_.update_after_roll_back();
    throw;
  }
  batch_thread_ = std::thread::id();
}

void EngineImpl::run_with_savepoint(const std::function<void()>& work) {
  const Writer::Savepoint savepoint = writer_.save();
  const std::size_t deferred_before = deferred_.size();
  const std::size_t addressed_before = addressed_.size();
  try {
    work();
  } catch (...) {
    deferred_.resize(deferred_before);
    addressed_.resize(addressed_before);
    run_or_fail_engine([&] { writer_.roll_back(savepoint); });
    handle_epochs_.on_roll_back(state_store().head);
    wake_timer_thread();
    throw;
  }
  writer_.release();
}

void EngineImpl::tick() {
  const auto fire = [this] {
    const Time time = now();
    write_due_ticks(time);
    if (!is_batching()) run_or_fail_engine([&] { writer_.write_uptime(time, false); });
    return Outcome();
  };
  const Sequence depends_on = apply_change(fire, {}).depends_on;
  if (!is_batching()) group_commit_.wait_until_durable(depends_on);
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
  if (defers && record.target() != Incarnation::none) addressed_.push_back(record.target());
  if (Resource* addressed = state_store().find(record.target())) {
    if (record.type == RecordType::create)
      addressed->handle_epoch = handle_epochs_.on_create(record.sequence);
    if (record.type == RecordType::note) {
      notify(*addressed, Reason::note);
    } else {
      notify_with_parents(*addressed, record.type == RecordType::terminate
                                          ? Reason::timer_or_cascade
                                          : Reason::addressed);
    }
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
  if (reason == Notification::Reason::note) return;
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
  Lock lock = acquire();
  EngineReadLock read_lock(lock);
  std::vector<Incarnation> existing;
  read_lock.run_unlocked([&, size = state_store().size()] { existing.reserve(size); });
  const auto added = listeners_.insert(listeners_.end(), std::move(listener));
  state_store().for_each(
      read_lock, [&](const Resource& resource) { existing.push_back(resource.incarnation); });
  read_lock.run_unlocked([&] { std::ranges::sort(existing); });
  for (const Incarnation incarnation : existing) {
    if (const Resource* resource = state_store().find(incarnation)) (*added)(*resource, false);
    read_lock.yield();
  }
  return added;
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
    const Time time = now();
    const Sequence before = state_store().head;
    if (state_store().has_timer_due(time)) writer_.write_due_ticks(measured_stamp(time));
    writer_.write_uptime(time, false);
    indexes_.update();
    const bool has_written = state_store().head != before;
    if (has_written || writer_.clock().has_unwritten_note()) group_commit_.request_commit();
    // Firing takes time, so read the clock again before sleeping.
    if (has_written) continue;
    const auto next = state_store().next_deadline();
    awaited_deadline_ = next ? next->time : Time::max();
    deadline_changed_.wait_for(lock, stop, std::min(awaited_deadline_, time + longest_sleep) - time,
                               [this] { return awaited_deadline_ == Time::min(); });
  }
} catch (const std::exception& error) {
  group_commit_.fail(error.what());
}

}  // namespace recount::core
