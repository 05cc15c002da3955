#include "engine/incident/diagnosis.hpp"

#include <fmt/format.h>

#include "engine/capture/newest_time.hpp"

namespace recount::incident {
namespace {

using namespace std::chrono_literals;

// The condition that the reason of a health is from.
const Condition* source_of(const Status& derived, const Status& conditions) {
  for (const Condition& condition : conditions.conditions) {
    if (condition.reason == derived.reason && condition.message == derived.message &&
        !derived.reason.empty())
      return &condition;
  }
  const Condition* ready = conditions.condition("Ready");
  return ready != nullptr && ready->status != Truth::yes ? ready : nullptr;
}

}  // namespace

Trouble trouble_of(const Condition& condition) {
  return {.reason = condition.reason.empty()
                        ? fmt::format("{}={}", condition.type, name_of(condition.status))
                        : condition.reason,
          .message = condition.message,
          .since = condition.last_transition};
}

Trouble slow_deletion(const Subject& subject, Duration patience) {
  const Exhibit seen = subject.exhibit();
  std::vector<std::string_view> finalizers;
  for (const capture::Json finalizer : seen["metadata"]["finalizers"].items())
    finalizers.push_back(finalizer.text());
  const std::optional<Time> deadline = seen["metadata"]["deletionTimestamp"].time();
  const std::optional<Time> requested = capture::deletion_requested(seen["metadata"]);
  return {.reason = "Terminating",
          .message = finalizers.empty() ? "It is being deleted."
                                        : fmt::format("Its deletion waits for the finalizer {}.",
                                                      fmt::join(finalizers, " and ")),
          .since = requested ? requested : deadline,
          .weight = Weight::delay,
          .patience = requested && deadline ? patience + (*deadline - *requested) : patience};
}

const Condition* condition_that(const Status& status, std::string_view type, Truth truth) {
  const Condition* condition = status.condition(type);
  return condition != nullptr && condition->status == truth ? condition : nullptr;
}

void diagnose_by_health(const Subject& subject, Diagnosis& diagnosis) {
  const Status derived = subject.derived();
  const Status& said = derived.conditions.empty() ? subject.reported() : derived;
  diagnosis.leads = subject.children();
  if (derived.health == Health::terminating)
    return diagnosis.troubles.push_back(slow_deletion(subject, 5min));
  if (derived.health != Health::failed && derived.health != Health::in_progress) {
    for (const Condition* bad : {condition_that(said, "Degraded", Truth::yes),
                                 condition_that(said, "Available", Truth::no)}) {
      if (bad == nullptr || derived.reason != "NoEvidence") continue;
      return diagnosis.troubles.push_back(trouble_of(*bad));
    }
    return;
  }
  const Condition* source = source_of(derived, said);
  Trouble trouble = source != nullptr ? trouble_of(*source) : Trouble();
  if (!derived.reason.empty()) trouble.reason = derived.reason;
  if (!derived.message.empty()) trouble.message = derived.message;
  if (trouble.reason.empty()) trouble.reason = fmt::format("{}", fmt::join(derived.states, ","));
  if (derived.health == Health::in_progress) {
    trouble.weight = Weight::symptom;
    // That it is not ready is a statement. Anything else may be what it does all day.
    if (source == nullptr || source->type != "Ready") trouble.patience = 10min;
  } else if (is_of_kind(subject.name(), "batch/Job")) {
    trouble.weight = Weight::remnant;
  }
  diagnosis.troubles.push_back(std::move(trouble));
}

}  // namespace recount::incident
