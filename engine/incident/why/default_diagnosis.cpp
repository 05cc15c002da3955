// The diagnoser for the kinds that have none of their own.
#include <algorithm>
#include <array>
#include <ranges>
#include <utility>

#include <fmt/format.h>

#include "engine/capture/kube/newest_time.hpp"
#include "engine/capture/kube/object.hpp"
#include "engine/incident/health/stored_health.hpp"
#include "engine/incident/health/tone.hpp"
#include "engine/incident/query/links.hpp"
#include "engine/incident/specs/kind_spec.hpp"
#include "engine/incident/why/diagnosis.hpp"
#include "engine/incident/why/missing_objects.hpp"

namespace recount::incident {
namespace {

using namespace std::chrono_literals;

constexpr Duration default_grace_period = 10min;

// Finds the condition that a machine's health took its reason and message from. Falls back to Ready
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

void diagnose_by_machine(const ResourceView& resource, Diagnosis& diagnosis) {
  const Status derived = resource.derived();
  if (derived.health == Health::terminating)
    return diagnosis.problems.push_back(slow_deletion_problem(resource, 5min));
  if (derived.health != Health::failed && derived.health != Health::in_progress) return;
  const Status& status = derived.conditions.empty() ? resource.reported() : derived;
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
    if (source == nullptr || source->type != "Ready") problem.grace_period = default_grace_period;
    apply_warning_events(resource, problem);
  }
  diagnosis.problems.push_back(std::move(problem));
}

// A Warning Event that has been repeating for 5 minutes is a problem of a resource that has no
// condition to say so.
std::optional<Problem> repeating_warning_problem(const ResourceView& resource) {
  const RawObject event = recent_warning(resource);
  const std::optional<Time> start = capture::event_first_time(event.object());
  if (!start || later_by(*start, 5min) > capture::event_last_time(event.object()))
    return std::nullopt;
  return Problem{.reason = event["reason"].scalar(),
                 .message = event_message(event),
                 .since = start,
                 .rank = Rank::symptom,
                 .remarks = {"Only its Events say so."}};
}

// Whether a controller has written conditions into one of the first objects of the resource's kind.
bool kind_reports_conditions(const ResourceView& resource) {
  constexpr std::size_t max_objects = 20;
  const ClusterView& cluster = resource.cluster();
  std::size_t count = 0;
  for (const Name& scope :
       cluster.archive().scopes_of_kind(resource.name().group, resource.name().kind, max_objects)) {
    for (const Name& name : cluster.archive().names_in(scope)) {
      if (count++ == max_objects) return false;
      const std::optional<ResourceView> other = cluster.find(name);
      if (other && !other->reported().conditions.empty()) return true;
    }
  }
  return false;
}

void diagnose_unknown_health(const ResourceView& resource, const ObservedHealth& health,
                             Diagnosis& diagnosis) {
  if (health.reason == health_reason::not_captured) {
    // The search words the limit of a resource that the capture has lost track of.
    if (!resource.may_be_stale())
      diagnosis.cannot_judge("the capture does not show its status, so its health is unknown");
  } else if (health.reason == hidden_value_reason) {
    diagnosis.cannot_judge(health.message);
  } else if (std::optional<Problem> warning = repeating_warning_problem(resource)) {
    diagnosis.problems.push_back(std::move(*warning));
  } else if (health.reason == health_reason::no_status && !health.is_paused &&
             kind_reports_conditions(resource) && !resource.raw_object()["status"]) {
    diagnosis.problems.push_back(
        {.reason = health.reason,
         .message = "No controller has written its status, although others of its kind have one.",
         .rank = Rank::symptom,
         .grace_period = default_grace_period});
  } else {
    diagnosis.cannot_judge("no rule can tell its health from its status");
  }
}

Problem observed_deletion_problem(const ResourceView& resource, const ObservedHealth& health) {
  Problem problem = slow_deletion_problem(resource, 5min);
  if (!health.names_error) return problem;
  std::erase_if(problem.remarks,
                [&](const std::string& remark) { return remark.ends_with(health.message); });
  problem.remarks.insert(problem.remarks.begin(), std::exchange(problem.message, health.message));
  problem.reason = health.reason;
  problem.rank = Rank::fault;
  problem.grace_period = Duration::zero();
  return problem;
}

// When a stream first showed the resource with its present health and reason. The latest version
// would not do, because a controller may write the same status again every minute.
std::optional<Time> first_seen_so(const ResourceView& resource, const ObservedHealth& health) {
  constexpr std::size_t max_observations = 1000;
  const ClusterView& cluster = resource.cluster();
  std::optional<Time> first;
  for (const ObjectArchive::Entry& entry :
       cluster.archive().observations_of(resource.name(), cluster.last_record()) |
           std::views::reverse | std::views::take(max_observations)) {
    if (entry.form != capture::Form::object) continue;
    if (entry.sequence < resource.incarnation()) break;
    if (!first && entry.source == capture::CaptureType::dump) break;
    const RawObject version = cluster.archive().open(entry);
    const ObservedHealth then = health_of_version(cluster.kinds(), *version, version.object());
    if (then.health != health.health || then.reason != health.reason) break;
    first = entry.stamp.known();
  }
  return first;
}

// When a run such as a backup or a workflow ended.
std::optional<Time> end_of_run(capture::Json status) {
  return capture::first_present({status["completionTime"], status["completionTimestamp"],
                                 status["finishedAt"], status["completedAt"]})
      .time();
}

Problem failure_problem(const ResourceView& resource, const ObservedHealth& health,
                        Problem problem) {
  const RawObject raw = resource.raw_object();
  const std::optional<Time> end = end_of_run(raw["status"]);
  if (end || is_of_kind(resource.name(), "batch/Job")) problem.rank = Rank::past_failure;
  if (!problem.since) problem.since = end ? end : first_seen_so(resource, health);
  // It did not report this failure before, so a much older change is unlikely to explain it.
  if (problem.since && !end) problem.last_success = *problem.since - 1h;
  return problem;
}

// An Event that keeps repeating is throttled, so a Warning holds for as long as the wait that it
// belongs to.
Problem waiting_problem(const ResourceView& resource, const ObservedHealth& health,
                        Problem problem) {
  if (!problem.since) problem.since = first_seen_so(resource, health);
  problem.rank = health.is_paused ? Rank::delay : Rank::symptom;
  problem.grace_period = health.grace_period.value_or(default_grace_period);
  // A wait whose message names an error is unlikely to end by itself.
  if (!health.is_paused && tone_of(health.message) == Tone::error)
    problem.grace_period = std::min<Duration>(problem.grace_period, 2min);
  if (recent_warning(resource)) {
    apply_warning_events(resource, problem);
  } else if (const std::vector<ObjectArchive::Event> warnings = resource.warnings();
             !warnings.empty() && health.reason != health_reason::not_observed &&
             warnings.back().last_time >= health.since) {
    add_event_to_message(resource.cluster().archive().open(warnings.back().entry), problem);
  }
  return problem;
}

void diagnose_by_status(const ResourceView& resource, const ObservedHealth& health,
                        Diagnosis& diagnosis) {
  Problem problem{.reason = health.reason,
                  .message = health.message,
                  .since = health.since,
                  .grace_period = health.grace_period.value_or(Duration::zero()),
                  .remarks = health.remarks};
  if (health.is_paused) problem.remarks.emplace_back("It is paused.");
  switch (health.health) {
    case Health::unknown: return diagnose_unknown_health(resource, health, diagnosis);
    case Health::terminating:
      return diagnosis.problems.push_back(observed_deletion_problem(resource, health));
    case Health::failed:
      return diagnosis.problems.push_back(failure_problem(resource, health, std::move(problem)));
    case Health::in_progress:
      return diagnosis.problems.push_back(waiting_problem(resource, health, std::move(problem)));
    case Health::current: break;
  }
  if (!resource.reported().conditions.empty()) return;
  if (std::optional<Problem> warning = repeating_warning_problem(resource))
    diagnosis.problems.push_back(std::move(*warning));
}

// A resource that names an error of its own is no victim of what it needs, unless the error is
// about that.
bool may_wait_for(const ObservedHealth& health, const Name& target) {
  if (!health.names_error) return true;
  const std::string text = capture::lower_case(health.reason + ' ' + health.message);
  return std::ranges::any_of(
      std::array<std::string, 4>{target.name, capture::lower_case(target.kind), "depend", "source"},
      [&](const std::string& word) { return text.find(word) != std::string::npos; });
}

void follow_links(const ResourceView& resource, const ObservedHealth& health,
                  Diagnosis& diagnosis) {
  for (const Link& link : links_from(resource)) {
    if (!link.resource || link.is_optional) continue;
    if (link.meaning == Meaning::manages) diagnosis.depends_on.push_back(*link.resource);
    if (link.meaning == Meaning::needs && may_wait_for(health, link.target))
      diagnosis.uses.push_back(*link.resource);
  }
}

// A resource that says what it waits for is a victim of that, even if the failure there looks
// newer, because each retry dates the failure again.
void add_awaited_dependencies(Diagnosis& diagnosis) {
  Problem& wait = diagnosis.problems.back();
  const bool is_about_dependency =
      capture::lower_case(wait.reason).find("depend") != std::string::npos;
  for (const ResourceView& needed : diagnosis.uses) {
    if (wait.message.find(needed.name().name) != std::string::npos &&
        (is_about_dependency || wait.message.find(needed.name().kind) != std::string::npos))
      wait.explained_by.push_back(needed);
  }
}

// Suspects the objects that the resource needs and that its problem names. Notes those that the
// capture lacks although it has others of their kind.
void consider_needed_objects(const ResourceView& resource, Problem& problem, Diagnosis& diagnosis) {
  const capture::Inventory& inventory = resource.cluster().archive().inventory();
  std::vector<Suspect> named;
  for (const Link& link : links_from(resource)) {
    if (link.meaning != Meaning::needs || link.is_optional) continue;
    const Name& target = link.target;
    if (mentions(problem.message, target.name)) {
      named.push_back({target, {"^spec", "^data"}});
      named.push_back(reference_suspect(resource, link));
    } else if (!link.resource &&
               inventory.has_listed_objects(target.group, target.kind, target.space)) {
      diagnosis.limits.push_back(kind_and_name(target) + ", which it needs, is not in the capture");
    }
  }
  if (named.empty()) return;
  problem.add_details = [named](Problem& detailed) {
    std::ranges::copy(named, std::back_inserter(detailed.suspects));
  };
}

}  // namespace

void diagnose_by_health(const ResourceView& resource, Diagnosis& diagnosis) {
  std::ranges::copy(resource.children(), std::back_inserter(diagnosis.depends_on));
  const ObservedHealth health = resource.observed_health();
  follow_links(resource, health, diagnosis);
  if (health.health != Health::current)
    std::ranges::move(unfollowed_links(resource), std::back_inserter(diagnosis.limits));
  if (!resource.has_observed_health()) return diagnose_by_machine(resource, diagnosis);
  diagnose_by_status(resource, health, diagnosis);
  if (health.health == Health::in_progress) add_awaited_dependencies(diagnosis);
  if (!diagnosis.problems.empty() && health.health != Health::terminating)
    consider_needed_objects(resource, diagnosis.problems.back(), diagnosis);
}

}  // namespace recount::incident
