#include "engine/core/state/status_updater.hpp"

#include <algorithm>
#include <bit>
#include <ranges>

namespace recount {
namespace core {

using detail::Instance;
using detail::StateSet;

inline void Reporter::diff_states(StateSet before) {
  const Population& population = world_->population_of(*resource_);
  const auto states = resource_->machine->states;
  for (StateSet entered = resource_->instance->states & ~before; entered != 0;
       entered &= entered - 1) {
    const auto state = static_cast<std::size_t>(std::countr_zero(entered));
    const StateSet left = before & states[state].neighbours;
    differ_.state(states[state].region,
                  left == 0 ? TextId::empty
                            : population.state(static_cast<std::size_t>(std::countr_zero(left))),
                  population.state(state));
  }
}

// Takes what the machine supplied, and fills in the rest.
inline void Reporter::stamp_draft() {
  const Instance& instance = *resource_->instance;
  const Stamping stamping = resource_->machine->stamping;
  const Cell& old = *open_;
  const bool flipped = open_is_new_ || old.status != draft_.status;
  const bool changed = flipped || old.reason != draft_.reason || old.message != draft_.message;
  // A condition that a change of spec left alone still describes the older spec.
  if (draft_.number == absent)
    draft_.number = instance.lags && !changed ? old.number : instance.generation;
  if (draft_.number == 0) draft_.number = absent;
  if (stamping == Stamping::as_supplied) return;
  const bool moves =
      flipped || (stamping == Stamping::on_any_change && (changed || old.number != draft_.number));
  if (!moves) {
    draft_.since = old.since;
  } else if (draft_.since == absent) {
    draft_.since = now_;
  }
}

inline void Reporter::settle_condition() {
  stamp_draft();
  if (draft_.name == TextId::ready)
    readiness_ = draft_.status == Truth::yes ? Health::current : Health::in_progress;
  if (std::exchange(open_is_new_, false)) {
    differ_.appear(draft_, true);
    *open_ = draft_;
  } else {
    differ_.update(*open_, draft_);
  }
  open_ = nullptr;
}

void Reporter::restate(Resource& resource, StateSet before, const Cause& cause,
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
  old_headline_ = &instance.headline;
  headline_ = {.generation = instance.generation != 0 ? instance.generation : absent};
  readiness_ = Health::unknown;
  open_ = nullptr;
  open_is_new_ = false;
  point_at_cells(0);

  diff_states(before);
  instance.report(*this);
  if (instance.caveats != TextId::empty) report_caveats();
  if (open_ != nullptr) settle_condition();
  if (next_ != end_) drop_unreported();
  if (!std::exchange(headline_.has_health, true)) headline_.health = readiness_;
  differ_.update(instance.headline, headline_);
}

inline void Reporter::point_at_cells(std::ptrdiff_t next) {
  const std::span<Cell> cells = resource_->instance->cells.span();
  next_ = cells.data() + next;
  end_ = cells.data() + cells.size();
}

// Those that have been reported come first, in that order.
Cell& Reporter::find_or_insert(Sort sort, TextId name) {
  detail::Cells& cells = resource_->instance->cells;
  Cell* const first = cells.span().data();
  Cell* const found =
      std::find_if(first, end_, [&](const Cell& cell) { return cell.is(sort, name); });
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
  rearranged_.insert(rearranged_.begin() + place, {.name = name, .sort = sort});
  cells.assign(rearranged_);
  point_at_cells(place);
  open_is_new_ = sort == Sort::condition;
  return *next_++;
}

// For a cell that is written a second time.
void Reporter::take_back(Cell& cell) {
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

void Reporter::drop_unreported() {
  for (const Cell& cell : std::span(next_, end_)) differ_.appear(cell, false);
  detail::Cells& cells = resource_->instance->cells;
  rearranged_.assign(cells.span().data(), next_);
  cells.assign(rearranged_);
}

void Reporter::add_caveat(Instance& instance, const std::string& text) {
  const std::string all(world_->texts[instance.caveats]);
  if (all.find(text) == std::string::npos)
    instance.caveats = world_->texts.id_of(all.empty() ? text : all + '\0' + text);
}

void Reporter::report_caveats() {
  for (const auto caveat : world_->texts[resource_->instance->caveats] | std::views::split('\0'))
    note({caveat.begin(), caveat.end()});
}

}  // namespace core

// Every Report is a Reporter.
void Report::close_condition() { static_cast<core::Reporter&>(*this).settle_condition(); }

detail::Cell& Report::out_of_step(Sort sort, std::string_view name) {
  return static_cast<core::Reporter&>(*this).find_or_insert(sort, texts_->id_of(name));
}

void Report::change(detail::Cell& cell, std::int64_t number) {
  static_cast<core::Reporter&>(*this).differ_.update(cell, std::max(number, detail::absent + 1));
}

}  // namespace recount
