#include "engine/core/state/status_updater.hpp"

#include <algorithm>
#include <bit>
#include <ranges>

namespace recount {
namespace core {

using detail::Instance;
using detail::StateSet;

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

// Takes what the machine supplied, and fills in the rest.
inline void StatusUpdater::stamp_draft() {
  const Instance& instance = *resource_->instance;
  const Stamping stamping = resource_->machine->stamping;
  const StatusEntry& old = *open_;
  const bool flipped = open_is_new_ || old.status != draft_.status;
  const bool changed = flipped || old.reason != draft_.reason || old.message != draft_.message;
  // A condition that a change of spec left alone still describes the older spec.
  if (draft_.number == absent)
    draft_.number = instance.spec_unobserved && !changed ? old.number : instance.generation;
  if (draft_.number == 0) draft_.number = absent;
  if (stamping == Stamping::as_supplied) return;
  const bool moves =
      flipped || (stamping == Stamping::on_any_change && (changed || old.number != draft_.number));
  if (!moves) {
    draft_.last_transition = old.last_transition;
  } else if (draft_.last_transition == absent) {
    draft_.last_transition = now_;
  }
}

inline void StatusUpdater::settle_condition() {
  stamp_draft();
  if (draft_.name == StringId::ready)
    readiness_ = draft_.status == Truth::yes ? Health::current : Health::in_progress;
  if (std::exchange(open_is_new_, false)) {
    differ_.appear(draft_, true);
    *open_ = draft_;
  } else {
    differ_.update(*open_, draft_);
  }
  open_ = nullptr;
}

void StatusUpdater::restate(Resource& resource, StateSet before, const Cause& cause,
                            const Stamp& stamp) {
  Instance& instance = *resource.instance;
  resource_ = &resource;
  differ_.turn_to(resource.incarnation, cause, stamp);
  first_transition_ = differ_.transitions->size();
  // Nobody knows since when the conditions of an object older than its capture have held.
  const bool undated =
      stamp.timing == Timing::unknown || (before == 0 && resource.origin == Origin::found);
  now_ = undated ? absent : stamp.time.time_since_epoch().count();
  static_cast<States&>(*this) = States(resource.machine->states, instance.states);
  old_headline_ = &instance.header;
  headline_ = {.generation = instance.generation != 0 ? instance.generation : absent};
  readiness_ = Health::unknown;
  open_ = nullptr;
  open_is_new_ = false;
  point_at_cells(0);

  diff_states(before);
  instance.report(*this);
  if (instance.engine_notes != StringId::empty) report_caveats();
  if (open_ != nullptr) settle_condition();
  if (next_ != end_) drop_unreported();
  if (!std::exchange(headline_.has_health, true)) headline_.health = readiness_;
  differ_.update(instance.header, headline_);
}

inline void StatusUpdater::point_at_cells(std::ptrdiff_t next) {
  const std::span<StatusEntry> entries = resource_->instance->entries.span();
  next_ = entries.data() + next;
  end_ = entries.data() + entries.size();
}

// Those that have been reported come first, in that order.
StatusEntry& StatusUpdater::find_or_insert(Category category, StringId name) {
  detail::StatusEntries& entries = resource_->instance->entries;
  StatusEntry* const first = entries.span().data();
  StatusEntry* const found =
      std::find_if(first, end_, [&](const StatusEntry& cell) { return cell.is(category, name); });
  if (found < next_) {
    take_back(*found);
    return *found;
  }
  if (found != end_) {
    std::rotate(next_, found, found + 1);
    return *next_++;
  }
  const std::ptrdiff_t place = next_ - first;
  rearranged_.assign(first, end_);
  rearranged_.insert(rearranged_.begin() + place, {.name = name, .category = category});
  entries.assign(rearranged_);
  point_at_cells(place);
  open_is_new_ = category == Category::condition;
  return *next_++;
}

// For a cell that is written a second time.
void StatusUpdater::take_back(StatusEntry& cell) {
  std::vector<Transition>& all = *differ_.transitions;
  for (std::size_t index = all.size(); index-- > first_transition_;) {
    const auto [subject, field, from, to] = all[index];
    if (field.aspect < Aspect::desired || !cell.is(sort_of(field.aspect), field.name)) continue;
    if (field.aspect == Aspect::condition && from == absent) {
      open_is_new_ = true;
    } else {
      set_field(cell, field.aspect, from);
    }
    all.erase(all.begin() + static_cast<std::ptrdiff_t>(index));
  }
}

void StatusUpdater::drop_unreported() {
  for (const StatusEntry& cell : std::span(next_, end_)) differ_.appear(cell, false);
  detail::StatusEntries& entries = resource_->instance->entries;
  rearranged_.assign(entries.span().data(), next_);
  entries.assign(rearranged_);
}

void StatusUpdater::add_caveat(Instance& instance, const std::string& text) {
  const std::string all(state_store_->strings[instance.engine_notes]);
  if (all.find(text) == std::string::npos)
    instance.engine_notes = state_store_->strings.intern(all.empty() ? text : all + '\0' + text);
}

void StatusUpdater::report_caveats() {
  for (const auto caveat :
       state_store_->strings[resource_->instance->engine_notes] | std::views::split('\0'))
    note({caveat.begin(), caveat.end()});
}

}  // namespace core

// Every Report is a Reporter.
void Report::close_condition() { static_cast<core::StatusUpdater&>(*this).settle_condition(); }

detail::StatusEntry& Report::out_of_step(Category category, std::string_view name) {
  return static_cast<core::StatusUpdater&>(*this).find_or_insert(category, strings_->intern(name));
}

void Report::change(detail::StatusEntry& cell, std::int64_t number) {
  static_cast<core::StatusUpdater&>(*this).differ_.update(cell,
                                                          std::max(number, detail::absent + 1));
}

}  // namespace recount
