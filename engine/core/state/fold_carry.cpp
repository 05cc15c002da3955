// The part of the Fold that carries a state into new rules.
#include <ranges>
#include <set>
#include <tuple>

#include <boost/unordered/unordered_flat_map.hpp>

#include "engine/core/state/engine_notes.hpp"
#include "engine/core/state/fold.hpp"

namespace recount::core {
namespace {

// Returns every resource, each after all its children, and otherwise in order of creation.
std::vector<Resource*> children_before_parents(const StateStore& state_store) {
  std::vector<Resource*> ordered;
  boost::unordered_flat_map<const Resource*, std::size_t> children_left;
  for (Resource* resource : state_store.sorted_by_incarnation()) {
    if (resource->child_count() == 0) {
      ordered.push_back(resource);
    } else {
      children_left[resource] = resource->child_count();
    }
  }
  for (std::size_t next = 0; next < ordered.size(); ++next) {
    for (Resource* parent : ordered[next]->parents()) {
      if (--children_left[parent] == 0) ordered.push_back(parent);
    }
  }
  return ordered;
}

using DueTimers = std::set<std::tuple<Incarnation, std::size_t, Time>>;

DueTimers due_timers(const std::vector<Resource*>& resources, Time now) {
  DueTimers due;
  for (Resource* resource : resources) {
    if (resource->instance == nullptr) continue;
    for (std::size_t index = 0; const auto& [deadline, has_fired] : resource->instance->timers()) {
      if (deadline && !has_fired && *deadline <= now)
        due.emplace(resource->incarnation, index, *deadline);
      ++index;
    }
  }
  return due;
}

// The new rules may have corrected whatever made a timer throw.
void restart_failed_timers(const Resource& resource, const StringPool& strings) {
  for_each_engine_note(*resource.instance, strings, [&](const EngineNote& note) {
    if (note.type != NoteType::timer_failure) return;
    if (detail::Timer* timer = timer_of_note(resource, note.text)) timer->has_fired = false;
  });
}

}  // namespace

bool has_stale_summary(const Resource& resource) {
  return resource.instance != nullptr && !resource.parents().empty() &&
         !resource.instance->has_current_summary();
}

void Fold::reevaluate_all(Stamp stamp) {
  for (Resource* resource : state_store_.sorted_by_incarnation()) {
    if (resource->machine == nullptr) continue;
    transitions_.clear();
    transaction_.begin(stamp, Transaction::UndoMode::no_undo);
    try {
      transaction_.touch(*resource).sync_countdowns(transaction_.context(*resource));
      finish_transaction();
    } catch (...) {
      undo_and_rethrow();
    }
  }
}

void Fold::prepare_to_carry(Resource& resource, const CarryPlan& plan) {
  const Context context = transaction_.context(resource);
  if (plan.changed.contains(resource.machine)) {
    transaction_.touch(resource).sync_countdowns(context);
    restart_failed_timers(resource, state_store_.strings);
  }
  if (has_stale_summary(resource)) transaction_.touch(resource);
  if (plan.to_retally.contains(resource.machine))
    return transaction_.touch(resource).retally(context);
  if (plan.new_children.empty()) return;
  // Attach the children one at a time, so that `each_child` shows only those that were announced.
  std::vector<Resource*> unannounced;
  for (const Incarnation incarnation : resource.children() | std::views::keys) {
    Resource* child = state_store_.find(incarnation);
    if (plan.new_children.contains({resource.machine, child->machine}))
      unannounced.push_back(child);
  }
  for (Resource* child : unannounced) StateStore::detach(*child, resource);
  for (Resource* child : unannounced) {
    StateStore::attach(*child, resource);
    transaction_.notify_parent(resource, *child,
                               {.name = child->name, .after = child->instance->summary()});
  }
}

// A parent's `Then` rows run only after it has had all its updates, so they never see a total that
// is half corrected.
void Fold::carry_forward(const CarryPlan& plan, Stamp now) {
  const std::vector<Resource*> ordered = children_before_parents(state_store_);
  const DueTimers due_anyway = due_timers(ordered, now.time);
  timer_failures_.clear();
  fails_timers_ = true;
  transaction_.begin(now, Transaction::UndoMode::no_undo);
  try {
    for (Resource* resource : ordered) {
      if (resource->machine != nullptr) prepare_to_carry(*resource, plan);
    }
    for (Resource* resource : ordered) transaction_.complete(*resource);
    finish_transaction();
  } catch (...) {
    undo_and_rethrow();
  }
  // A deadline that the new rules put in the past fires now, and not at a time when they did not
  // yet apply.
  for (const auto& due : due_timers(ordered, now.time)) {
    const auto& [incarnation, index, deadline] = due;
    Resource& resource = *state_store_.find(incarnation);
    if (now.timing != Timing::unknown && !due_anyway.contains(due) &&
        resource.instance->timers()[index] == detail::Timer{.deadline = deadline})
      fire_timer(resource, index, now);
  }
  transitions_.clear();
  changed_.clear();
}

void Fold::correct_parent(Resource& parent, const Resource& child, const void* before) {
  transaction_.begin({.time = state_store_.time, .timing = Timing::measured},
                     Transaction::UndoMode::no_undo);
  try {
    transaction_.notify_parent(
        parent, child, {.name = child.name, .before = before, .after = child.instance->summary()});
    transaction_.commit(nullptr);
  } catch (...) {
    undo_and_rethrow();
  }
}

}  // namespace recount::core
