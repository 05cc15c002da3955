// The diagnoser for the kinds that have none of their own.
#include <fmt/format.h>

#include "engine/capture/kube/newest_time.hpp"
#include "engine/capture/kube/object.hpp"
#include "engine/incident/why/diagnosis.hpp"

namespace recount::incident {
namespace {

using namespace std::chrono_literals;

// Finds the condition that the derived health took its reason and message from. Falls back to Ready
// if Ready is not True, and otherwise returns null.
const Condition* condition_behind_health(const Status& derived, const Status& conditions) {
  for (const Condition& condition : conditions.conditions) {
    if (condition.reason == derived.reason && condition.message == derived.message &&
        !derived.reason.empty())
      return &condition;
  }
  const Condition* ready = conditions.condition("Ready");
  return ready != nullptr && ready->status != Truth::yes ? ready : nullptr;
}

// Looks for a problem in a resource whose kind gives no sign of health. The signs are Degraded,
// Available, or a Warning Event that has been repeating for 5 minutes.
std::optional<Problem> problem_without_health(const ResourceView& resource, const Status& status) {
  for (const Condition* bad : {condition_with_status(status, "Degraded", Truth::yes),
                               condition_with_status(status, "Available", Truth::no)}) {
    if (bad != nullptr) return problem_from_condition(*bad);
  }
  const RawObject event = recent_warning(resource);
  const std::optional<Time> start = capture::event_first_time(event.object());
  if (!start || later_by(*start, 5min) > capture::event_last_time(event.object()))
    return std::nullopt;
  return Problem{.reason = event["reason"].scalar(),
                 .message = capture::first_present({event["message"], event["note"]}).scalar(),
                 .since = start,
                 .rank = Rank::symptom,
                 .remarks = {"Only its Events say so."}};
}

}  // namespace

void diagnose_by_health(const ResourceView& resource, Diagnosis& diagnosis) {
  const Status derived = resource.derived();
  const Status& status = derived.conditions.empty() ? resource.reported() : derived;
  diagnosis.depends_on = resource.children();
  if (derived.health == Health::terminating)
    return diagnosis.problems.push_back(slow_deletion_problem(resource, 5min));
  if (derived.health != Health::failed && derived.health != Health::in_progress) {
    if (auto problem = derived.reason == "NoEvidence" ? problem_without_health(resource, status)
                                                      : std::nullopt)
      diagnosis.problems.push_back(std::move(*problem));
    return;
  }
  const Condition* source = condition_behind_health(derived, status);
  Problem problem = source != nullptr ? problem_from_condition(*source) : Problem();
  if (!derived.reason.empty()) problem.reason = derived.reason;
  if (!derived.message.empty()) problem.message = derived.message;
  if (problem.reason.empty()) problem.reason = fmt::format("{}", fmt::join(derived.states, ","));
  add_failing_conditions(status, problem);
  if (derived.health == Health::in_progress) {
    problem.rank = Rank::symptom;
    // Ready=False clearly says that something is wrong. Any other kind of progress may be the
    // resource's normal work, so it gets a grace period.
    if (source == nullptr || source->type != "Ready") problem.grace_period = 10min;
    apply_warning_events(resource, problem);
  } else if (is_of_kind(resource.name(), "batch/Job")) {
    problem.rank = Rank::past_failure;
  }
  diagnosis.problems.push_back(std::move(problem));
}

}  // namespace recount::incident
