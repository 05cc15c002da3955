#include "engine/incident/why/cause_search.hpp"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>
#include <utility>

#include <fmt/core.h>
#include <boost/unordered/unordered_flat_set.hpp>

#include "engine/incident/why/host_diagnosis.hpp"
#include "engine/incident/why/missing_objects.hpp"
#include "engine/incident/why/write_conflict.hpp"

namespace recount::incident {
namespace {

// Copies each path into `into`, with `parent` as one more step. Dependencies can branch and join
// again, which multiplies the paths, so only a limited number of paths to each problem is kept.
void extend_paths(const std::vector<CausePath>& paths, const DiagnosedResource& parent,
                  std::map<const Problem*, std::size_t>& path_counts,
                  std::vector<CausePath>& into) {
  constexpr std::size_t max_paths_per_problem = 40;
  for (const CausePath& path : paths) {
    if (++path_counts[path.problem] <= max_paths_per_problem)
      into.emplace_back(path).steps.push_back(&parent);
  }
}

// Whether the problem was more than work under way when the capture last showed the resource.
bool was_evident(Problem problem, const RawObject& last, Health health, bool is_final) {
  const std::optional<Time> seen = last->stamp.known();
  // An audit log shows even the brief problems of a normal start, so allow them a minute.
  if (last->source == capture::CaptureType::audit && health != Health::failed)
    problem.grace_period = std::max<Duration>(problem.grace_period, std::chrono::minutes(1));
  const bool began_later = seen && problem.since > later_by(*seen, std::chrono::seconds(1));
  return !problem.is_within_grace_period(seen) && (is_final || !began_later);
}

// Drops the problems that a resource may have recovered from since the capture lost track of it.
void judge_as_last_seen(const ResourceView& resource, Diagnosis& diagnosis) {
  if (diagnosis.is_unknown) return;
  const RawObject last = resource.raw_object();
  const Status derived = resource.derived();
  // A log that leaves out the status still shows when a deletion ends.
  if (last->is_status_unlogged && (diagnosis.is_final || derived.health == Health::terminating))
    return;
  const bool has_health = derived.reason != "NoEvidence" || !resource.reported().conditions.empty();
  if (last->has_outdated_status()) {
    diagnosis.problems.clear();
    if (has_health)
      diagnosis.cannot_judge(
          "the audit log leaves out the writes to its status, so its health is unknown");
    return;
  }
  std::erase_if(diagnosis.problems, [&](const Problem& problem) {
    return !was_evident(problem, last, derived.health, diagnosis.is_final);
  });
  diagnosis.is_unknown = diagnosis.problems.empty() && has_health;
  diagnosis.limits.emplace_back("the capture has lost track of it, so this is as it was last seen");
}

// The best evidence of when a problem began that gives no time itself: the last change that a
// stream shows, or else the object's creation, last change of spec or last change of a condition.
std::optional<Time> last_known_change(const ResourceView& resource, const Problem& problem) {
  const RawObject raw = resource.raw_object();
  // That is enough to tell when the problem is late, but the problem may be much older.
  if (raw && raw->source != capture::CaptureType::dump)
    return problem.grace_period > Duration::zero() ? raw->stamp.known() : std::nullopt;
  std::optional<Time> last =
      std::max(creation_time(raw), last_field_manager(raw.object(), "spec").second);
  for (const Condition& condition : resource.reported().conditions)
    last = std::max(last, condition.last_transition);
  return last;
}

// Adds what `why` looks for in a resource of any kind.
void complete(DiagnosedResource& diagnosed) {
  const ResourceView& resource = diagnosed.resource;
  Diagnosis& diagnosis = diagnosed.diagnosis;
  if (resource.origin() == Origin::driven) add_host_problems(resource, diagnosis);
  for (Problem& problem : diagnosis.problems) {
    if (!problem.since && problem.grace_period != never_late) {
      problem.is_since_estimated = true;
      problem.since = last_known_change(resource, problem);
      // A problem that is dated by a creation is no evidence that the creation caused it.
      if (const RawObject raw = resource.raw_object(); raw->source == capture::CaptureType::dump)
        problem.last_success = std::max(problem.last_success, creation_time(raw));
    }
    if (!problem.blamed_resource && resource.derived().health != Health::terminating)
      check_for_missing_targets(resource, problem);
    std::ranges::copy(problem.explained_by, std::back_inserter(diagnosis.uses));
  }
  if (resource.may_be_stale()) judge_as_last_seen(resource, diagnosis);
  if (std::optional<Problem> conflict = find_write_conflict(resource))
    diagnosis.problems.push_back(std::move(*conflict));
}

bool says_nothing(const Diagnosis& diagnosis) {
  return diagnosis.problems.empty() && diagnosis.depends_on.empty() && diagnosis.uses.empty() &&
         diagnosis.limits.empty() && diagnosis.notes.empty() && !diagnosis.is_unknown;
}

bool has(const std::vector<ResourceView>& resources, const DiagnosedResource& wanted) {
  return std::ranges::count(resources, wanted.resource.incarnation(), &ResourceView::incarnation) >
         0;
}

// Whether the cause at the start of `path` explains a problem of the resource at its end. The steps
// of `path` are in reverse order.
bool explains(const CausePath& path, const Problem& problem) {
  const DiagnosedResource& dependency = *path.steps[path.steps.size() - 2];
  if (has(problem.explained_by, dependency)) return true;
  if (problem.is_root_cause || problem.blamed_resource) return false;
  if (path.problem->rank == Rank::past_failure) return problem.rank == Rank::past_failure;
  // An owner replaces its failing children, so a child's problem may look newer than it is.
  if (problem.is_since_estimated || !problem.since ||
      (path.problem->rank != Rank::infrastructure &&
       !has(path.steps.back()->diagnosis.uses, dependency)))
    return true;
  // A failure takes a while to be noticed, so it may be dated a little later than its effects.
  const Time latest = later_by(*problem.since, std::chrono::minutes(5));
  return path.problem->since <= latest ||
         std::ranges::any_of(path.steps.begin() + 1, path.steps.end() - 1, [&](const auto* step) {
           return step->has_problem() && step->diagnosis.problems.front().since <= latest;
         });
}

}  // namespace

CauseSearch::Node& CauseSearch::diagnose_once(const ResourceView& resource) {
  Node*& known = by_incarnation_[resource.incarnation()];
  if (known != nullptr) return *known;
  DiagnosedResource diagnosed{resource};
  bool has_diagnoser = false;
  for (const Diagnoser& diagnoser : diagnosers_) {
    if (!diagnoser.matcher.matches(resource)) continue;
    diagnoser.diagnose(resource, diagnosed.diagnosis);
    has_diagnoser = true;
  }
  if (!has_diagnoser) diagnose_by_health(resource, diagnosed.diagnosis);
  complete(diagnosed);
  const bool is_empty = says_nothing(diagnosed.diagnosis);
  known = is_empty && empty_node_ != nullptr
              ? empty_node_
              : &nodes_.emplace_back(Node{.diagnosed = std::move(diagnosed)});
  if (is_empty) empty_node_ = known;
  return *known;
}

void CauseSearch::take_diagnoses(CauseSearch other) {
  by_incarnation_.insert(other.by_incarnation_.begin(), other.by_incarnation_.end());
  nodes_.splice(nodes_.end(), other.nodes_);
}

// Returns the causes from below that concern `from`, and sets the others aside.
std::vector<CausePath> CauseSearch::keep_related(const DiagnosedResource& from,
                                                 std::vector<CausePath> below,
                                                 const std::vector<bool>& explains_any) {
  std::vector<CausePath> related;
  for (std::size_t at = 0; at < below.size(); ++at) {
    // A cause that explains nothing here is not this resource's, and its path ends below it.
    const bool is_owned = !has(from.diagnosis.uses, *below[at].steps.end()[-2]) &&
                          below[at].problem->rank != Rank::infrastructure;
    if (explains_any[at] || is_owned) {
      related.push_back(std::move(below[at]));
    } else {
      below[at].steps.pop_back();
      unrelated_.push_back(std::move(below[at]));
    }
  }
  return related;
}

// Adds the problems of `from` to the paths that were found below it. A problem is left out if a
// cause below explains it, or if the resource is only waiting for work below that is under way.
void CauseSearch::add_own_problems(const DiagnosedResource& from, Paths& paths) {
  const std::vector<Problem>& problems = from.diagnosis.problems;
  const bool has_blamed_other = std::ranges::any_of(problems, [&](const Problem& own) {
    return own.blamed_resource && !own.is_within_grace_period(now_);
  });
  const bool has_work_below = !paths.under_way.empty();
  // Work that can never be late itself does not excuse a resource that is.
  const bool has_timed_work_below = from.diagnosis.is_cluster_wide ||
                                    std::ranges::any_of(paths.under_way, [](const CausePath& path) {
                                      return path.problem->grace_period != never_late;
                                    });
  std::vector<CausePath> below = std::exchange(paths.causes, {});
  std::vector<bool> explains_any(below.size(), problems.empty());
  std::vector<CausePath> own;
  for (const Problem& problem : problems) {
    const bool is_independent = problem.is_root_cause || problem.blamed_resource;
    bool is_explained = !is_independent && has_blamed_other;
    for (std::size_t at = 0; at < below.size(); ++at) {
      if (explains(below[at], problem)) is_explained = explains_any[at] = true;
    }
    const bool is_reported = !is_explained && (is_independent || !has_work_below);
    if (problem.is_within_grace_period(now_)) {
      if (is_reported || from.diagnosis.is_cluster_wide)
        paths.under_way.push_back({{&from}, &problem});
    } else if (is_reported || (!is_explained && !has_timed_work_below &&
                               problem.grace_period > Duration::zero())) {
      own.push_back({{&from}, &problem});
    } else if (!is_explained && problem.grace_period == Duration::zero()) {
      // The resource has given up waiting for its dependencies, so their work under way becomes a
      // cause.
      std::ranges::move(std::exchange(paths.under_way, {}), std::back_inserter(own));
    }
  }
  paths.causes = keep_related(from, std::move(below), explains_any);
  std::ranges::move(own, std::back_inserter(paths.causes));
}

// NOLINTNEXTLINE(misc-no-recursion): the depth is capped
const CauseSearch::Paths& CauseSearch::find_paths(Node& node, std::size_t depth) {
  constexpr std::size_t max_depth = 64;
  // A resource that is still being searched has no paths yet, so returning those ends a cycle.
  if (std::exchange(node.is_reached, true)) return node.paths;
  const DiagnosedResource& from = node.diagnosed;
  Paths paths;
  std::map<const Problem*, std::size_t> path_counts;
  boost::unordered_flat_set<Incarnation> followed;
  std::vector<ResourceView> dependencies = from.diagnosis.depends_on;
  std::ranges::copy(from.diagnosis.uses, std::back_inserter(dependencies));
  for (const ResourceView& dependency : dependencies) {
    if (depth == max_depth || !followed.insert(dependency.incarnation()).second) continue;
    const Paths& below = find_paths(diagnose_once(dependency), depth + 1);
    extend_paths(below.causes, from, path_counts, paths.causes);
    extend_paths(below.under_way, from, path_counts, paths.under_way);
  }
  add_own_problems(from, paths);
  return node.paths = std::move(paths);
}

CauseSearch::Result CauseSearch::run(const std::vector<ResourceView>& resources) {
  by_incarnation_.reserve(resources.size());
  boost::unordered_flat_set<Incarnation> dependencies;
  for (const ResourceView& resource : resources) {
    const Diagnosis& diagnosis = diagnose_once(resource).diagnosed.diagnosis;
    for (const auto* all : {&diagnosis.depends_on, &diagnosis.uses}) {
      for (const ResourceView& dependency : *all) dependencies.insert(dependency.incarnation());
    }
  }
  // Start at the resources that no other selected resource depends on, so that paths begin as high
  // up as possible.
  std::vector<ResourceView> ordered = resources;
  std::ranges::stable_partition(ordered, [&](const ResourceView& resource) {
    return !dependencies.contains(resource.incarnation());
  });
  Result result;
  for (const ResourceView& resource : ordered) {
    Node& node = diagnose_once(resource);
    if (node.is_reached) continue;
    const Paths& paths = find_paths(node, 0);
    std::ranges::copy(paths.causes, std::back_inserter(result.causes));
    std::ranges::copy(paths.under_way, std::back_inserter(result.under_way));
  }
  std::ranges::move(std::exchange(unrelated_, {}), std::back_inserter(result.causes));
  std::set<const Problem*> late;
  for (CausePath& path : result.causes) {
    std::ranges::reverse(path.steps);
    late.insert(path.problem);
  }
  std::erase_if(result.under_way,
                [&](const CausePath& path) { return late.contains(path.problem); });
  for (CausePath& path : result.under_way) std::ranges::reverse(path.steps);
  add_remarks(result);
  return result;
}

// Adds the notes and limits of the diagnoses, oldest resource first, and counts the unknown ones.
void CauseSearch::add_remarks(Result& result) const {
  std::map<Incarnation, const DiagnosedResource*> with_remarks;
  for (const Node& node : nodes_) {
    const Diagnosis& diagnosis = node.diagnosed.diagnosis;
    result.unknown += diagnosis.is_unknown ? 1U : 0U;
    if (!diagnosis.notes.empty() || !diagnosis.limits.empty())
      with_remarks.emplace(node.diagnosed.resource.incarnation(), &node.diagnosed);
  }
  std::map<std::string, std::vector<Name>> limits;
  for (const DiagnosedResource* diagnosed : with_remarks | std::views::values) {
    const Diagnosis& diagnosis = diagnosed->diagnosis;
    std::ranges::copy(diagnosis.notes, std::back_inserter(result.notes));
    for (const std::string& limit : diagnosis.limits)
      limits[limit].push_back(diagnosed->resource.name());
  }
  for (const auto& [limit, names] : limits) {
    result.limits.push_back(
        fmt::format("{}{}: {}", to_string(names.front()),
                    names.size() > 1 ? fmt::format(" and {} more", names.size() - 1) : "", limit));
  }
}

}  // namespace recount::incident
