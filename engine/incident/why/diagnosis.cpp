#include "engine/incident/why/diagnosis.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "engine/capture/kube/newest_time.hpp"
#include "engine/capture/kube/object.hpp"
#include "engine/incident/query/kube_event.hpp"

namespace recount::incident {

using namespace std::chrono_literals;

RawObject recent_warning(const ResourceView& resource) {
  const std::vector<RawObject> events = resource.warnings();
  if (events.empty()) return {};
  const std::optional<Time> last = capture::event_last_time(events.back().object());
  return last && later_by(*last, 15min) < resource.cluster().now.known() ? RawObject()
                                                                         : events.back();
}

void add_failing_conditions(const Status& status, Problem& problem) {
  for (const Condition& condition : status.conditions) {
    const auto ends_in = [&](std::initializer_list<std::string_view> endings) {
      return std::ranges::any_of(endings, [&](auto end) { return condition.type.ends_with(end); });
    };
    const bool is_bad = condition.status == Truth::yes ? ends_in({"Failure", "Failed", "Remaining"})
                                                       : ends_in({"Ready", "Healthy", "Succeeded"});
    if (is_bad && !condition.message.empty() && condition.message != problem.message) {
      problem.remarks.push_back(fmt::format("{} is {}: {}", condition.type,
                                            name_of(condition.status), condition.message));
    }
  }
}

void apply_warning_events(const ResourceView& resource, Problem& problem) {
  const RawObject event = recent_warning(resource);
  if (!event) return;
  problem.message += (problem.message.empty()          ? ""
                      : problem.message.ends_with('.') ? " "
                                                       : ". ") +
                     describe_event(event.object());
  if (!problem.since) problem.since = capture::event_first_time(event.object());
  problem.grace_period = std::min<Duration>(problem.grace_period, 1min);
}

Problem problem_from_condition(const Condition& condition) {
  return {.reason = condition.reason.empty()
                        ? fmt::format("{}={}", condition.type, name_of(condition.status))
                        : condition.reason,
          .message = condition.message,
          .since = condition.last_transition};
}

Problem slow_deletion_problem(const ResourceView& resource, Duration grace_period) {
  const RawObject raw = resource.raw_object();
  std::vector<std::string_view> finalizers;
  for (const capture::Json finalizer : raw["metadata"]["finalizers"].items())
    finalizers.push_back(finalizer.text());
  const std::optional<Time> deadline = raw["metadata"]["deletionTimestamp"].time();
  const std::optional<Time> requested = capture::deletion_request_time(raw["metadata"]);
  Problem problem{.reason = "Terminating",
                  .message = finalizers.empty()
                                 ? "It is being deleted."
                                 : fmt::format("Its deletion waits for the finalizer {}.",
                                               fmt::join(finalizers, " and ")),
                  .since = requested ? requested : deadline,
                  .rank = Rank::delay,
                  .grace_period = requested && deadline ? grace_period + (*deadline - *requested)
                                                        : grace_period};
  // An eviction, or a delete that was logged without its response, leaves no time in the object.
  if (const RawObject request = resource.observed_since_version(capture::Form::deleting);
      request && !deadline) {
    problem.since = request->stamp.known();
    problem.grace_period += capture::termination_grace_period(raw.object());
    request.cite(problem.evidence, "the request to delete it");
  }
  add_failing_conditions(resource.reported(), problem);
  return problem;
}

const Condition* condition_with_status(const Status& status, std::string_view type, Truth truth) {
  const Condition* condition = status.condition(type);
  return condition != nullptr && condition->status == truth ? condition : nullptr;
}

}  // namespace recount::incident
