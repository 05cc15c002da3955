#include <recount/report.hpp>

#include <algorithm>
#include <bit>

namespace recount {
namespace {

// Most text is the same as last time, and comparing is cheaper than copying.
void set(std::string& text, std::string_view wanted) {
  if (text != wanted) text = wanted;
}

// The entry with that key among the first `used`, or else the next one.
template <class Entry>
Entry& slot(std::vector<Entry>& entries, std::size_t& used, std::string Entry::* key,
            std::string_view wanted) {
  for (Entry& entry : std::span(entries).first(used)) {
    if (entry.*key == wanted) return entry;
  }
  if (used == entries.size()) entries.emplace_back();
  Entry& entry = entries[used++];
  set(entry.*key, wanted);
  return entry;
}

const detail::StateType& first_of(std::span<const detail::StateType> all, detail::StateSet states) {
  return all[static_cast<std::size_t>(std::countr_zero(states))];
}

}  // namespace

bool States::has(std::string_view state) const {
  for (detail::StateSet rest = current_; rest != 0; rest &= rest - 1) {
    if (first_of(all_, rest).name == state) return true;
  }
  return false;
}

void Report::draft(const Definition& machine, const detail::Instance& instance, const Rules& rules,
                   Status& status) {
  status.states.resize(machine.regions);
  for (detail::StateSet rest = instance.states; rest != 0; rest &= rest - 1) {
    const detail::StateType& state = first_of(machine.states, rest);
    set(status.states[state.region], state.name);
  }
  status.generation = instance.generation == 0 ? std::nullopt : std::optional(instance.generation);
  status.desired.reset();
  status.notes = instance.caveats;

  Report report(States(machine.states, instance.states), rules, status);
  instance.report(report);

  status.conditions.resize(report.conditions_);
  status.counts.resize(report.counts_);
  std::ranges::sort(status.notes);
  status.notes.erase(std::ranges::unique(status.notes).begin(), status.notes.end());
  if (report.has_health_) return;
  if (const Condition* ready = status.condition("Ready")) {
    report.health(ready->status == Truth::yes ? Health::current : Health::in_progress);
  } else {
    report.health(Health::unknown);
  }
}

Condition& Report::condition(std::string_view type, Truth status, std::string_view reason,
                             std::string_view message) {
  Condition& condition = slot(status_->conditions, conditions_, &Condition::type, type);
  condition.status = status;
  set(condition.reason, reason);
  set(condition.message, message);
  condition.observed_generation.reset();
  condition.last_transition.reset();
  return condition;
}

void Report::condition(const Condition& whole) {
  slot(status_->conditions, conditions_, &Condition::type, whole.type) = whole;
}

void Report::count(std::string_view name, std::int64_t value) {
  slot(status_->counts, counts_, &Count::name, name).value = value;
}

void Report::health(Health health, std::string_view reason, std::string_view message) {
  has_health_ = true;
  status_->health = health;
  set(status_->reason, reason);
  set(status_->message, message);
}

}  // namespace recount
