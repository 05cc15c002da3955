#include "engine/core/state/status_updater.hpp"

#include <algorithm>
#include <bit>
#include <ranges>

namespace recount {
namespace core {

using detail::Instance;
using detail::StateSet;

// The functions that emit transitions are marked `flatten`. Otherwise g++ calls emplace_back out of
// line, which adds 5% to the cost of a replay.
[[gnu::flatten]] inline void StatusUpdater::diff_states(StateSet before) {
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

// Fills in the observedGeneration and the lastTransitionTime of the condition being written, where
// the machine did not supply them.
inline void StatusUpdater::stamp_draft() {
  const Instance& instance = *resource_->instance;
  const Stamping stamping = resource_->machine->stamping;
  const StatusEntry& old = *open_condition_;
  const bool status_changed = condition_is_new_ || old.status != draft_.status;
  const bool changed =
      status_changed || old.reason != draft_.reason || old.message != draft_.message;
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
    draft_.last_transition = now_;
  }
}

[[gnu::flatten]] inline void StatusUpdater::finish_condition() {
  stamp_draft();
  if (draft_.name == StringId::ready)
    readiness_ = draft_.status == Truth::yes ? Health::current : Health::in_progress;
  if (std::exchange(condition_is_new_, false)) {
    differ_.add_or_remove(draft_, true);
    *open_condition_ = draft_;
  } else {
    differ_.update(*open_condition_, draft_);
  }
  open_condition_ = nullptr;
}

[[gnu::flatten]] void StatusUpdater::update_status(Resource& resource, StateSet before,
                                                   const Cause& cause, const Stamp& stamp) {
  Instance& instance = *resource.instance;
  resource_ = &resource;
  differ_.set_subject(resource.incarnation, cause, stamp);
  first_transition_ = differ_.transitions->size();
  // Leave the transition time unknown if the record's time is unknown. Do the same for the first
  // status of an object that is older than its capture, whose conditions may have held for any
  // time.
  const bool undated =
      stamp.timing == Timing::unknown || (before == 0 && resource.origin == Origin::found);
  now_ = undated ? absent : stamp.time.time_since_epoch().count();
  static_cast<States&>(*this) = States(resource.machine->states, instance.states);
  old_header_ = &instance.header;
  header_ = {.generation = instance.generation != 0 ? instance.generation : absent};
  readiness_ = Health::unknown;
  open_condition_ = nullptr;
  condition_is_new_ = false;
  seek_entry(0);

  diff_states(before);
  instance.report(*this);
  if (instance.engine_notes != StringId::empty) report_engine_notes();
  if (open_condition_ != nullptr) finish_condition();
  if (next_ != end_) drop_unreported();
  if (!std::exchange(header_.has_health, true)) header_.health = readiness_;
  differ_.update(instance.header, header_);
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
void StatusUpdater::drop_unreported() {
  for (const StatusEntry& entry : std::span(next_, end_)) differ_.add_or_remove(entry, false);
  detail::StatusEntries& entries = resource_->instance->entries;
  scratch_entries_.assign(entries.span().data(), next_);
  entries.assign(scratch_entries_);
}

void StatusUpdater::add_engine_note(Instance& instance, const std::string& text) {
  const std::string all(state_store_->strings[instance.engine_notes]);
  if (all.find(text) == std::string::npos)
    instance.engine_notes = state_store_->strings.intern(all.empty() ? text : all + '\0' + text);
}

void StatusUpdater::report_engine_notes() {
  for (const auto text :
       state_store_->strings[resource_->instance->engine_notes] | std::views::split('\0'))
    note({text.begin(), text.end()});
}

}  // namespace core

// These are Report's slow paths. The casts are safe because StatusUpdater is the only class that
// can construct a Report.
void Report::close_condition() { static_cast<core::StatusUpdater&>(*this).finish_condition(); }

detail::StatusEntry& Report::next_entry_slow(Category category, std::string_view name) {
  return static_cast<core::StatusUpdater&>(*this).find_or_insert(category, strings_->intern(name));
}

[[gnu::flatten]] void Report::change(detail::StatusEntry& entry, std::int64_t number) {
  static_cast<core::StatusUpdater&>(*this).differ_.update(entry,
                                                          std::max(number, detail::absent + 1));
}

}  // namespace recount
