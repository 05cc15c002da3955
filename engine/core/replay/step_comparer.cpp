#include "engine/core/replay/step_comparer.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

namespace recount::core {

std::vector<ReplayDifference> StepComparer::compare(const Replay::Step& step) {
  const Record& record = step.record;
  if (step.outcome != Outcome::applied) {
    const std::string_view outcome = name_of(step.outcome.code);
    add_difference(record.sequence, record.resource, "outcome", "applied",
                   step.outcome.why.empty() ? std::string(outcome)
                                            : fmt::format("{}: {}", outcome, step.outcome.why));
  }
  const bool same = std::ranges::equal(step.replayed, step.recorded,
                                       [](const Transition& left, const Transition& right) {
                                         return left.key() == right.key() && left.to == right.to;
                                       });
  if (!same || !diverged_.empty()) compare_fields(step);
  return std::exchange(found_, {});
}

// Compares each field that the recording or the replay changed in this step. If only one side
// changed a field, the other side's value is whatever that side had before the step.
void StepComparer::compare_fields(const Replay::Step& step) {
  const StringPool& strings = replay_->state_store().strings;
  std::map<Key, FieldValues> fields;
  const auto values_of = [&](const Transition& transition) -> FieldValues& {
    const auto& [subject, field, from, to] = transition;
    return fields
        .try_emplace({subject.resource, subject.view, field.aspect,
                      field.aspect == Aspect::state ? std::to_string(field.region)
                                                    : std::string(strings[field.name])},
                     field)
        .first->second;
  };
  for (const Transition& transition : step.recorded) {
    values_of(transition).recorded = display_value(transition.field, transition.to, strings);
  }
  for (const Transition& transition : step.replayed) {
    FieldValues& values = values_of(transition);
    values.replayed = display_value(transition.field, transition.to, strings);
    if (!values.replayed_before)
      values.replayed_before = display_value(transition.field, transition.from, strings);
  }
  for (const auto& [key, values] : fields) {
    const auto& [resource, view, aspect, name] = key;
    const auto earlier = diverged_.find(key);
    const Value recorded = values.recorded.value_or(
        earlier != diverged_.end() ? earlier->second : values.replayed_before.value_or(Value()));
    const Value replayed =
        values.replayed ? *values.replayed : current_value(resource, view, values.field);
    if (recorded == replayed) {
      diverged_.erase(key);
      continue;
    }
    diverged_[key] = recorded;
    add_difference(step.record.sequence, resource, field_name(values.field, strings), recorded,
                   replayed);
  }
}

Value StepComparer::current_value(Incarnation incarnation, View view, StatusField field) const {
  const StateStore& state_store = replay_->state_store();
  const Resource* resource = replay_->fold().find(incarnation);
  if (resource == nullptr) return {};
  if (view == View::derived)
    return display_value(field, state_store.packed_status_of(*resource).get(field),
                         state_store.strings);
  if (resource->reported() == nullptr) return {};
  StringPool strings;
  field.name = strings.intern(state_store.strings[field.name]);
  return display_value(
      field, PackedStatus::from_reported(*resource->reported(), strings).get(field), strings);
}

void StepComparer::add_difference(Sequence sequence, Incarnation incarnation, std::string field,
                                  Value recorded, Value replayed) {
  const Resource* resource = replay_->fold().find(incarnation);
  found_.push_back({.sequence = sequence,
                    .name = resource != nullptr ? resource->name : Name(),
                    .uid = resource != nullptr ? resource->uid() : "",
                    .field = std::move(field),
                    .recorded = std::move(recorded),
                    .replayed = std::move(replayed),
                    .nondeterminism = nondeterminism_});
}

}  // namespace recount::core
