// The part of the Fold that fires timers. Timers fire in order of deadline, then incarnation, then
// name, and each runs in its own transaction.
#include <algorithm>
#include <set>

#include <fmt/core.h>

#include <recount/error.hpp>

#include "engine/core/state/engine_notes.hpp"
#include "engine/core/state/fold.hpp"

namespace recount::core {
namespace {

// Returns the index of the resource's timer that is due first. Ties are broken by name.
std::size_t earliest_timer(Resource& resource, const ResourcePool& pool) {
  const auto timers = resource.instance->timers();
  const auto timer_names = resource.machine->timers;
  std::size_t earliest = timers.size();
  for (std::size_t timer = 0; timer < timers.size(); ++timer) {
    if (timers[timer].has_fired || timers[timer].deadline != resource.scheduled_deadline ||
        pool.is_new_timer(timer))
      continue;
    if (earliest == timers.size() || timer_names[timer] < timer_names[earliest]) earliest = timer;
  }
  return earliest;
}

}  // namespace

void Fold::add_downtime(Time until) {
  const Time since = std::max(state_store_.time, state_store_.down_until);
  if (until <= since || since == Time::min()) return;
  transaction_.on_roll_back(
      [this, old = state_store_.down_until] { state_store_.down_until = old; });
  state_store_.down_until = until;
  transaction_.begin({}, transaction_.has_savepoint() ? Transaction::UndoMode::undoable
                                                      : Transaction::UndoMode::no_undo);
  for (const auto& pool : state_store_.pools()) {
    if (pool->machine() == nullptr) continue;
    for (std::size_t index = 0; index < pool->machine()->timers.size(); ++index) {
      if (!pool->machine()->counts_uptime[index]) continue;
      pool->for_each([&](Resource& resource) {
        const auto [deadline, has_fired] = resource.instance->timers()[index];
        if (deadline && !has_fired)
          transaction_.touch(resource).timers()[index].deadline =
              later_by(*deadline, until - since);
      });
    }
  }
  transaction_.commit(nullptr);
}

void Fold::begin_timers_of(const Record& record) {
  fails_timers_ = is_writing_ || Annotations::decode(record.annotations).fails_timers;
}

// Fires each timer that is due by `limit` at its own deadline, or at the time of the last record if
// that is later.
void Fold::fire_due_timers(Stamp limit) {
  if (limit.timing == Timing::unknown) return;
  for (auto next = state_store_.next_deadline(); next && next->time <= limit.time;
       next = state_store_.next_deadline()) {
    fire_timers_at({.time = std::max(next->time, state_store_.time), .timing = limit.timing},
                   transitions_.size());
  }
}

// Fires every timer that is due at `now`, and merges the transitions from `first_transition` on. A
// timer that becomes due again at the same time is dropped, because it could otherwise fire
// forever.
void Fold::fire_timers_at(Stamp now, std::size_t first_transition) {
  const bool had_transitions = transitions_.size() > first_transition;
  std::set<std::pair<Incarnation, std::size_t>> fired;
  std::size_t timer_count = 0;
  for (auto next = state_store_.next_deadline(); next && next->time <= now.time;
       next = state_store_.next_deadline()) {
    Resource& resource = *next->resource;
    const std::size_t timer = earliest_timer(resource, state_store_.pool_of(resource));
    if (fired.emplace(resource.incarnation, timer).second) {
      fire_timer(resource, timer, now);
    } else {
      drop_timer(resource, timer, now, "it was set again for a time that had come");
    }
    ++timer_count;
  }
  if (had_transitions || timer_count > 1) coalesce_transitions(transitions_, first_transition);
}

// Timers run with undo on, even in a replay: the original run may have thrown and been rolled back.
void Fold::fire_timer(Resource& resource, std::size_t timer, Stamp now) {
  const std::size_t first_transition = transitions_.size();
  transaction_.begin(now, Transaction::UndoMode::undoable);
  try {
    try {
      detail::Instance& instance =
          transaction_.touch(resource, {.timer = state_store_.pool_of(resource).timer(timer)});
      instance.timers()[timer].has_fired = true;
      instance.fire(timer, transaction_.context(resource));
      finish_transaction();
    } catch (...) {
      undo_and_rethrow();
    }
  } catch (const MachineError& error) {
    transitions_.resize(first_transition);
    drop_timer(resource, timer, now, error.what());
  }
}

// Marks the timer as fired and adds a note. No row runs, so a faulty timer cannot block the others.
void Fold::drop_timer(Resource& resource, std::size_t timer, Stamp now, std::string_view cause) {
  transaction_.begin(now, Transaction::UndoMode::undoable);
  detail::Instance& instance =
      transaction_.touch(resource, {.timer = state_store_.pool_of(resource).timer(timer)});
  instance.timers()[timer].has_fired = true;
  const std::string note = dropped_timer_prefix(resource.machine->timers[timer]).append(cause);
  const bool fails = fails_timers_ && resource.origin == Origin::driven;
  if (fails) {
    erase_engine_notes(instance, state_store_.strings, [&](const EngineNote& earlier) {
      return timer_of_note(resource, earlier.text) == &instance.timers()[timer];
    });
    timer_failures_.push_back(fmt::format("the timer {} of {} was dropped: {}",
                                          resource.machine->timers[timer], to_string(resource.name),
                                          cause));
  }
  add_engine_note(instance, state_store_.strings,
                  {fails ? NoteType::timer_failure : NoteType::until_event, note});
  transaction_.update_statuses();
  transaction_.commit(&changed_);
}

}  // namespace recount::core
