#include "engine/core/resource.hpp"

#include <algorithm>

#include <recount/report.hpp>

namespace recount::core {
namespace {

void overlay_stamps(const detail::Instance& instance, Status& status) {
  // The sizes differ only for an impure machine.
  const std::size_t stamped = std::min(status.conditions.size(), instance.stamps.size());
  for (std::size_t index = 0; index < stamped; ++index) {
    Condition& condition = status.conditions[index];
    const auto& [since, generation] = instance.stamps[index];
    condition.last_transition = since;
    if (!condition.observed_generation) condition.observed_generation = generation;
    if (condition.observed_generation == 0) condition.observed_generation.reset();
  }
}

}  // namespace

void derive(const Definition& machine, const detail::Instance& instance, const Rules& rules,
            Status& status) {
  Report::draft(machine, instance, rules, status);
  overlay_stamps(instance, status);
}

void restamp(const Definition& machine, detail::Instance& instance, const Rules& rules,
             const Status& before, std::optional<Time> now, Status& after) {
  Report::draft(machine, instance, rules, after);
  instance.stamps.resize(after.conditions.size());
  for (std::size_t index = 0; const Condition& condition : after.conditions) {
    const Condition* old = before.condition(condition.type);
    const bool flipped = old == nullptr || old->status != condition.status;
    const bool changed =
        flipped || old->reason != condition.reason || old->message != condition.message;
    auto& [since, generation] = instance.stamps[index++];
    // A condition that a change of spec left alone still describes the older spec.
    generation = changed || instance.generation == 0
                     ? instance.generation
                     : std::max(old->observed_generation.value_or(0), instance.observed_generation);
    const bool restated = changed || old->observed_generation.value_or(0) !=
                                         condition.observed_generation.value_or(generation);
    if (machine.stamping == Stamping::as_supplied) {
      since = condition.last_transition;
    } else if (flipped || (restated && machine.stamping == Stamping::on_any_change)) {
      since = condition.last_transition ? condition.last_transition : now;
    } else {
      since = old->last_transition;
    }
  }
  overlay_stamps(instance, after);
}

Status status_of(const Resource& resource, const Rules& rules) {
  Status status;
  if (resource.machine != nullptr) {
    derive(*resource.machine, *resource.instance, rules, status);
  } else {
    status = *resource.recorded;
  }
  std::ranges::sort(status.conditions, {}, &Condition::type);
  return status;
}

}  // namespace recount::core
