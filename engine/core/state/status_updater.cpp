#include "engine/core/state/status_updater.hpp"

#include <algorithm>
#include <bit>
#include <stdexcept>

#include <fmt/format.h>

#include "engine/core/state/engine_notes.hpp"

namespace recount {
namespace core {

using detail::Instance;
using detail::StateSet;

namespace {

// Given `||`, g++ reads both ids as one word, which stalls if they have just been written singly.
bool has_other_text(const StatusEntry& one, const StatusEntry& other) {
  const auto difference = [](StringId left, StringId right) {
    return static_cast<std::uint32_t>(left) ^ static_cast<std::uint32_t>(right);
  };
  return (difference(one.reason, other.reason) | difference(one.message, other.message)) != 0;
}

void check_is_listed(const Definition& machine, std::string_view condition) {
  if (!machine.lists_every_condition ||
      std::ranges::count(machine.conditions, condition, &ConditionType::name) > 0)
    return;
  throw std::logic_error(fmt::format(
      "it reports the condition {:?}, which is not among the machine's `conditions`", condition));
}

}  // namespace

inline void StatusUpdater::diff_states(StateSet before) {
  const ResourcePool& pool = state_store_->pool_of(*resource_);
  const auto states = resource_->machine->states;
  for (StateSet entered = resource_->instance->states & ~before; entered != 0;
       entered &= entered - 1) {
    const auto state = static_cast<std::size_t>(std::countr_zero(entered));
    const StateSet left = before & states[state].region_states;
    differ_.state(
        states[state].region,
        left == 0 ? StringId::empty : pool.state(static_cast<std::size_t>(std::countr_zero(left))),
        pool.state(state));
  }
}

// Leaves the transition time unknown if the record's time is unknown. Does the same for the first
// status of an object that is older than its capture, whose conditions may have held for any time.
inline std::int64_t StatusUpdater::now() const {
  const Stamp& stamp = differ_.stamp();
  const bool undated =
      stamp.timing == Timing::unknown || (before_ == 0 && resource_->origin == Origin::found);
  return undated ? absent : stamp.time.time_since_epoch().count();
}

// Fills in the observedGeneration and the lastTransitionTime of the condition being written, where
// the machine did not supply them.
inline void StatusUpdater::stamp_draft() {
  const Instance& instance = *resource_->instance;
  const Stamping stamping = resource_->machine->stamping;
  const StatusEntry& old = *open_condition_;
  const bool status_changed = condition_is_new_ || old.status != draft_.status;
  const bool changed = status_changed || has_other_text(old, draft_);
  // Until a new spec has been observed, an unchanged condition keeps its older generation.
  if (draft_.number == absent)
    draft_.number = instance.spec_unobserved && !changed ? old.number : instance.generation;
  if (draft_.number == 0) draft_.number = absent;
  if (stamping == Stamping::as_supplied) return;
  const bool updates_time = status_changed || (stamping == Stamping::on_any_change &&
                                               (changed || old.number != draft_.number));
  if (!updates_time) {
    draft_.last_transition = old.last_transition;
  } else if (draft_.last_transition == absent) {
    draft_.last_transition = now();
  }
}

// Most conditions are as they were, and the machine has supplied no stamps or the same ones.
inline void StatusUpdater::finish_condition() {
  const StatusEntry& old = *open_condition_;
  if (draft_.name == StringId::ready)
    readiness_ = draft_.status == Truth::yes ? Health::current : Health::in_progress;
  if (old.status != draft_.status || has_other_text(old, draft_) || condition_is_new_ ||
      old.number != (draft_.number == absent ? generation_ : draft_.number) ||
      (old.last_transition != draft_.last_transition &&
       resource_->machine->stamping == Stamping::as_supplied)) [[unlikely]] {
    return change_condition();
  }
  open_condition_ = nullptr;
}

[[gnu::flatten, gnu::noinline]] void StatusUpdater::change_condition() {
  stamp_draft();
  if (std::exchange(condition_is_new_, false)) {
    differ_.add_or_remove(draft_, true);
    *open_condition_ = draft_;
  } else {
    differ_.update(*open_condition_, draft_);
  }
  open_condition_ = nullptr;
}

void StatusUpdater::update_status(Resource& resource, StateSet before, const Cause& cause,
                                  const Stamp& stamp) {
  Instance& instance = *resource.instance;
  resource_ = &resource;
  differ_.set_subject(resource.incarnation, cause, stamp);
  first_transition_ = differ_.transitions->size();
  before_ = before;
  generation_ = instance.generation != 0 ? instance.generation : absent;
  static_cast<States&>(*this) = States(resource.machine->states, instance.states);
  old_header_ = &instance.header;
  header_ = {.generation = generation_};
  readiness_ = Health::unknown;
  open_condition_ = nullptr;
  condition_is_new_ = false;
  seek_entry(0);

  if (before != instance.states) diff_states(before);
  instance.report(*this);
  if (instance.engine_notes != StringId::empty) [[unlikely]]
    report_engine_notes();
  if (open_condition_ != nullptr) finish_condition();
  if (next_ != end_) [[unlikely]]
    drop_unreported();
  differ_.update(instance.header, {.generation = header_.generation,
                                   .reason = header_.reason,
                                   .message = header_.message,
                                   .health = header_.has_health ? header_.health : readiness_,
                                   .has_health = true});
}

inline void StatusUpdater::seek_entry(std::ptrdiff_t next) {
  const std::span<StatusEntry> entries = resource_->instance->entries.span();
  next_ = entries.data() + next;
  end_ = entries.data() + entries.size();
}

// Finds or adds an entry that the machine wrote out of the expected order. The entries that this
// report has written are kept before `next_`, in the order of writing, so that the next report
// finds them in order.
StatusEntry& StatusUpdater::find_or_insert(Category category, StringId name) {
  detail::StatusEntries& entries = resource_->instance->entries;
  StatusEntry* const first = entries.span().data();
  StatusEntry* const found =
      std::find_if(first, end_, [&](const StatusEntry& entry) { return entry.is(category, name); });
  if (found < next_) {
    revert_entry(*found);
    return *found;
  }
  if (found != end_) {
    std::rotate(next_, found, found + 1);
    return *next_++;
  }
  if (category == Category::condition) check_is_listed(*resource_->machine, (*strings_)[name]);
  const std::ptrdiff_t place = next_ - first;
  scratch_entries_.assign(first, end_);
  scratch_entries_.insert(scratch_entries_.begin() + place, {.name = name, .category = category});
  entries.assign(scratch_entries_);
  seek_entry(place);
  condition_is_new_ = category == Category::condition;
  return *next_++;
}

// Undoes the first write of an entry that one report writes twice, and erases its transitions.
void StatusUpdater::revert_entry(StatusEntry& entry) {
  std::vector<Transition>& all = *differ_.transitions;
  for (std::size_t index = all.size(); index-- > first_transition_;) {
    const auto [subject, field, from, to] = all[index];
    if (field.aspect < Aspect::desired || !entry.is(category_of(field.aspect), field.name))
      continue;
    if (field.aspect == Aspect::condition && from == absent) {
      condition_is_new_ = true;
    } else {
      set_field(entry, field.aspect, from);
    }
    all.erase(all.begin() + static_cast<std::ptrdiff_t>(index));
  }
}

// Removes the entries of the previous status that this report did not write.
[[gnu::noinline]] void StatusUpdater::drop_unreported() {
  for (const StatusEntry& entry : std::span(next_, end_)) differ_.add_or_remove(entry, false);
  detail::StatusEntries& entries = resource_->instance->entries;
  scratch_entries_.assign(entries.span().data(), next_);
  entries.assign(scratch_entries_);
}

// The texts of the health are stored, so they must not change.
[[gnu::noinline]] void StatusUpdater::report_engine_notes() {
  erase_engine_notes(*resource_->instance, *strings_, [this](const EngineNote& each) {
    if (each.type != NoteType::timer_failure) return false;
    const detail::Timer* timer = timer_of_note(*resource_, each.text);
    return timer == nullptr || !timer->has_fired;
  });
  for_each_engine_note(*resource_->instance, *strings_, [this](const EngineNote& each) {
    if (each.type != NoteType::terminating) note(each.text);
  });
  if (open_condition_ != nullptr) finish_condition();
  const std::string_view failure = find_engine_note(*resource_, *strings_, NoteType::timer_failure);
  if (!failure.empty()) {
    const std::string_view message = failure.substr(std::string_view("fault: ").size());
    if (readiness_ == Health::current) condition("Ready", Truth::unknown, "TimerFailed", message);
    health(Health::failed, "TimerFailed", message);
  }
  if (!is_terminating(*resource_, *strings_)) return;
  if (resource_->child_count() > 0) {
    health(Health::terminating, "RemovingChildren", "it is waiting for its children to be removed");
  } else {
    health(Health::terminating, "Finalizing", "it is waiting for its finalizer to clean up");
  }
}

}  // namespace core

// These are Report's slow paths. The casts are safe because StatusUpdater is the only class that
// can construct a Report.
void Report::close_condition() { static_cast<core::StatusUpdater&>(*this).finish_condition(); }

detail::StatusEntry& Report::next_entry_slow(Category category, std::string_view name) {
  return static_cast<core::StatusUpdater&>(*this).find_or_insert(category, strings_->intern(name));
}

void Report::change(detail::StatusEntry& entry, std::int64_t number) {
  static_cast<core::StatusUpdater&>(*this).differ_.update(entry,
                                                          std::max(number, detail::absent + 1));
}

}  // namespace recount
