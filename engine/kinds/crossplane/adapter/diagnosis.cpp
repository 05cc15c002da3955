// The rules of `recount why` for Crossplane. They follow a problem from a claim down to its managed
// resources.
#include <algorithm>

#include <fmt/core.h>

#include <recount/kinds/claim.hpp>

#include "engine/kinds/crossplane/adapter/analysis.hpp"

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

void diagnose(const ResourceView& resource, Diagnosis& diagnosis) {
  const Common& common = *common_of(resource);
  const Status derived = resource.derived();
  const Status& reported = common.seen ? resource.reported() : derived;
  diagnosis.depends_on = resource.children();
  if (const std::optional<Problem> own = sync_problem(common, reported))
    return follow_references(resource, diagnosis.problems.emplace_back(*own), diagnosis);
  if (common.deleting) return diagnosis.problems.push_back(slow_deletion_problem(resource, 10min));
  if (reported.is_true("Ready") && condition_with_status(derived, "Ready", Truth::no) == nullptr)
    return;

  const auto missing =
      std::ranges::count_if(common.references.value_or(std::vector<detail::ChildReference>()),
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
  if (resource.data<Managed>() == nullptr) problem.rank = Rank::symptom;
  for (const ResourceView& child : children_wrongly_listed_as_unready(resource)) {
    problem.remarks.push_back(to_string(child.name()) + " has become ready since this report.");
    problem.grace_period = 5min;
  }
  diagnosis.problems.push_back(std::move(problem));
}

}  // namespace

const Common* common_of(const ResourceView& resource) {
  if (const auto* managed = resource.data<Managed>()) return &managed->common;
  if (const auto* composite = resource.data<Composite>()) return &composite->common;
  const auto* claim = resource.data<Claim>();
  return claim != nullptr ? &claim->common : nullptr;
}

// The message "Unready resources: a, b, and c" lists the children by their names in the
// composition, not by their object names.
std::vector<ResourceView> children_wrongly_listed_as_unready(const ResourceView& composite) {
  constexpr std::string_view prefix = "Unready resources:";
  const Condition* ready = condition_with_status(composite.reported(), "Ready", Truth::no);
  if (ready == nullptr || !ready->message.starts_with(prefix)) return {};
  const std::string list = ready->message.substr(prefix.size()) + ',';
  std::vector<ResourceView> children = composite.children();
  std::erase_if(children, [&](const ResourceView& child) {
    if (!child.reported().is_true("Ready")) return true;
    const std::string role =
        child.raw_object()["metadata"]["annotations"]["crossplane.io/composition-resource-name"]
            .scalar();
    return role.empty() || (list.find(' ' + role + ',') == std::string::npos &&
                            list.find(' ' + role + " and ") == std::string::npos);
  });
  return children;
}

std::vector<Diagnoser> diagnosers() {
  return {{{&Claim::definition}, diagnose},
          {{&Composite::definition}, diagnose},
          {{&Managed::definition}, diagnose}};
}

}  // namespace recount::crossplane
