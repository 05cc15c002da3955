// The rules of `recount why` for Crossplane. They follow a problem from a claim down to its managed
// resources.
#include <algorithm>

#include <fmt/core.h>

#include <recount/kinds/claim.hpp>

#include "engine/kinds/crossplane/adapter/analysis.hpp"
#include "engine/kinds/crossplane/adapter/composed_resources.hpp"
#include "engine/kinds/crossplane/adapter/refined_status.hpp"

namespace recount::crossplane {
namespace {

using namespace std::chrono_literals;
using namespace incident;

// Returns a problem if the resource is paused or its reconciler is failing. In both cases, its
// Ready condition may be out of date.
std::optional<Problem> sync_problem(const Common& common, const Status& reported) {
  const Condition* unsynced = condition_with_status(reported, "Synced", Truth::no);
  const bool reports_paused = unsynced != nullptr && unsynced->reason == "ReconcilePaused";
  if (reports_paused || (common.seen && common.seen->paused)) {
    return Problem{.reason = "ReconcilePaused",
                   .message = "It is paused, so nothing is applied and its Ready is frozen.",
                   .since = reports_paused ? unsynced->last_transition : std::nullopt,
                   .rank = reported.is_true("Ready") ? Rank::past_failure : Rank::fault,
                   .is_root_cause = true};
  }
  if (unsynced == nullptr) return std::nullopt;
  Problem problem = problem_from_condition(*unsynced);
  problem.is_root_cause = true;
  if (reported.is_true("Ready"))
    problem.remarks.emplace_back("It is still Ready, but the last change was not applied.");
  if (unsynced->message.find("cannot determine creation result") != std::string::npos) {
    problem.remarks.emplace_back(
        "A creation was begun and its result never recorded, so it will not be tried again until "
        "someone checks.");
  }
  return problem;
}

// A managed resource cannot be applied until the resources that it references are ready. A
// reference has a name but no kind, so this searches the resource's siblings by name.
void follow_references(const ResourceView& managed, Problem& problem, Diagnosis& diagnosis) {
  if (problem.message.find("cannot resolve references") == std::string::npos) return;
  problem.rank = Rank::symptom;
  const RawObject raw = managed.raw_object();
  std::set<std::string> names;
  for (const auto& [path, value] : flatten_fields(raw["spec"]["forProvider"])) {
    if (path.ends_with(".name") && path.find("Ref") != std::string::npos) names.insert(value);
  }
  for (const ResourceView& parent : managed.parents()) {
    for (const ResourceView& sibling : parent.children()) {
      if (names.contains('"' + sibling.name().name + '"') && !sibling.reported().is_true("Ready"))
        diagnosis.depends_on.push_back(sibling);
    }
  }
}

// A pipeline cannot run while one of its Functions is down.
void follow_functions(const ResourceView& composite, Problem& problem) {
  if (problem.message.find("pipeline step") == std::string::npos) return;
  const Composition composition(composite);
  for (const std::string& name : composition.functions()) {
    if (const auto function = composite.cluster().find({"pkg.crossplane.io", "Function", "", name}))
      problem.explained_by.push_back(*function);
  }
  if (problem.message.find("Unavailable") != std::string::npos)
    problem.next = kubectl_command("", {"get", "functions.pkg.crossplane.io"});
}

// Only a provider says whether something that was usable has stopped being so. A composite returns
// to Creating, so the impact of its problem is left to the resources beneath it.
void set_impact(const Status& reported, Problem& problem) {
  const Condition* ready = reported.condition("Ready");
  if (ready != nullptr && ready->status == Truth::yes) {
    problem.impact = Impact::stalled;
    problem.impact_text = "it still serves, but does not follow its spec";
  } else if (ready != nullptr && ready->reason == "Unavailable") {
    problem.impact = Impact::outage;
    problem.impact_text = "the external resource cannot be used";
  }
}

// The problem of a composed resource that is well in itself, but that its composition does not
// count as ready. Returns nullopt for any other resource, whose own diagnosis then explains more.
std::optional<Problem> readiness_rule_problem(const ResourceView& composite,
                                              const Composition& composition,
                                              const ComposedResource& composed) {
  if (!composed.resource || composed.result.ready == Truth::yes) return std::nullopt;
  const ResourceView& child = *composed.resource;
  const Health health =
      (common_of(child) != nullptr ? refined_status(child) : child.derived()).health;
  if (health != Health::current && health != Health::unknown) return std::nullopt;
  Problem problem{.blamed_resource = composed.name, .impact = Impact::stalled};
  if (composed.basis == ComposedResource::Basis::custom_checks) {
    if (composed.result.ready == Truth::unknown) return std::nullopt;
    problem.reason = "ReadinessCheckFailed";
    problem.message = composed.describe();
  } else if (child.reported().condition("Ready") == nullptr &&
             (composed.is_certain || composed.is_listed_as_unready)) {
    problem.reason = "NoReadyCondition";
    problem.message =
        fmt::format("{} has no Ready condition, and the composite waits for one as \"{}\".",
                    to_string(composed.name), composed.label());
    problem.remarks = {
        "If its kind never has one, the composition needs a readiness check for it, such as None."};
  } else {
    return std::nullopt;
  }
  problem.impact_text = to_string(composite.name()) + " cannot be Ready";
  if (const Condition* ready = condition_with_status(composite.reported(), "Ready", Truth::no)) {
    problem.since = ready->last_transition;
  } else {
    problem.grace_period = 5min;
    problem.since = composed.result.since;
  }
  if (composition.source()) {
    composition.source().cite(problem.evidence, "the composition");
    problem.suspects = {{composition.source()->name, {".readinessChecks"}}};
  }
  const std::string name =
      crossplane_field(composite.raw_object().object(), "compositionRef")["name"].scalar();
  if (!name.empty())
    problem.next = kubectl_command(
        "", {"get", "compositions.apiextensions.crossplane.io/" + name, "-o", "yaml"});
  return problem;
}

void diagnose_composed_resources(const ResourceView& composite, Problem& problem,
                                 Diagnosis& diagnosis) {
  const Composition composition(composite);
  for (const ComposedResource& composed : composed_resources_of(composite, composition)) {
    if (composed.is_listed_as_unready && composed.result.ready == Truth::yes) {
      problem.remarks.push_back(to_string(composed.name) + " has become ready since this report.");
      problem.grace_period = 5min;
    } else if (auto blamed = readiness_rule_problem(composite, composition, composed)) {
      diagnosis.problems.push_back(std::move(*blamed));
    } else if (composed.basis == ComposedResource::Basis::custom_checks &&
               composed.result.ready != Truth::yes) {
      problem.remarks.push_back(composed.describe());
    }
  }
}

void diagnose_unready(const ResourceView& resource, const Status& reported, const Status& derived,
                      Diagnosis& diagnosis) {
  const auto missing = std::ranges::count_if(
      common_of(resource)->references.value_or(std::vector<detail::ChildReference>()),
      [&](const detail::ChildReference& reference) {
        return !resource.cluster().find(reference.name);
      });
  if (missing > 0)
    diagnosis.limits.push_back(
        fmt::format("the capture lacks {} of the resources it names", missing));
  const Condition* ready = (reported.is_true("Ready") ? derived : reported).condition("Ready");
  Problem problem = ready != nullptr
                        ? problem_from_condition(*ready)
                        : Problem{.reason = "NotReady", .message = "It has no Ready condition."};
  if (resource.data<Managed>() != nullptr) {
    set_impact(reported, problem);
  } else {
    problem.rank = Rank::symptom;
    // It has not given up waiting, so a rollout beneath it is no cause.
    if (reported.is_true("Ready")) problem.grace_period = 5min;
  }
  if (resource.data<Composite>() != nullptr && common_of(resource)->seen)
    diagnose_composed_resources(resource, problem, diagnosis);
  diagnosis.problems.insert(diagnosis.problems.begin(), std::move(problem));
}

Problem failing_condition_problem(const Status& reported, const ObservedHealth& failure) {
  Problem problem{.reason = failure.reason, .message = failure.message, .since = failure.since};
  set_impact(reported, problem);
  return problem;
}

void find_problems(const ResourceView& resource, Diagnosis& diagnosis) {
  const Common& common = *common_of(resource);
  const Status derived = refined_status(resource);
  const Status& reported = common.seen ? resource.reported() : derived;
  const std::optional<ObservedHealth> failure = other_failure(resource);
  if (std::optional<Problem> own = sync_problem(common, reported)) {
    if (own->rank != Rank::past_failure) set_impact(reported, *own);
    if (failure && own->message.find(failure->message) == std::string::npos)
      own->remarks.push_back(failure->reason + ": " + failure->message);
    if (resource.data<Composite>() != nullptr) follow_functions(resource, *own);
    return follow_references(resource, diagnosis.problems.emplace_back(*own), diagnosis);
  }
  if (common.deleting) {
    Problem& problem = diagnosis.problems.emplace_back(slow_deletion_problem(resource, 10min));
    problem.impact = Impact::stalled;
    if (!failure) return;
    problem.remarks.push_back(failure->reason + ": " + failure->message);
    problem.grace_period = {};
  } else if (failure) {
    diagnosis.problems.push_back(failing_condition_problem(reported, *failure));
  } else if (reported.is_true("Ready")
                 ? condition_with_status(derived, "Ready", Truth::no) != nullptr
                 : !is_ready_by_checks_only(resource)) {
    diagnose_unready(resource, reported, derived, diagnosis);
  }
}

void diagnose(const ResourceView& resource, Diagnosis& diagnosis) {
  diagnosis.depends_on = resource.children();
  find_problems(resource, diagnosis);
  if (const std::string note = throttling_note(resource); !note.empty())
    diagnosis.notes.push_back(fmt::format("{}: {}.", to_string(resource.name()), note));
}

}  // namespace

const Common* common_of(const ResourceView& resource) {
  if (const auto* managed = resource.data<Managed>()) return &managed->common;
  if (const auto* composite = resource.data<Composite>()) return &composite->common;
  const auto* claim = resource.data<Claim>();
  return claim != nullptr ? &claim->common : nullptr;
}

bool refers_to(const ResourceView& parent, const ResourceView& child) {
  const auto& references = common_of(parent)->references;
  return references &&
         std::ranges::count(*references, child.name(), &detail::ChildReference::name) > 0;
}

std::vector<Diagnoser> diagnosers() {
  return {{{&Claim::definition}, diagnose},
          {{&Composite::definition}, diagnose},
          {{&Managed::definition}, diagnose}};
}

}  // namespace recount::crossplane
