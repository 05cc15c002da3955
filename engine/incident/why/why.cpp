#include "engine/incident/why/why.hpp"

#include <algorithm>
#include <ranges>
#include <tuple>

#include <fmt/core.h>

#include "engine/core/replay/history_reader.hpp"
#include "engine/incident/query/caveats.hpp"
#include "engine/incident/query/kube_event.hpp"
#include "engine/incident/why/cause_search.hpp"
#include "engine/incident/why/preceding_edit.hpp"
#include "engine/incident/why/unshown_objects.hpp"

namespace recount::incident {
namespace {

ResourceId id_of(const ResourceView& resource) { return {resource.name(), resource.uid()}; }

ResourceId id_of(const CausePath& path) {
  const ResourceView& reporter = path.steps.back()->resource;
  const std::optional<Name>& blamed_resource = path.problem->blamed_resource;
  if (!blamed_resource) return id_of(reporter);
  const std::optional<ResourceView> captured = reporter.cluster().find(*blamed_resource);
  return {*blamed_resource, captured ? captured->uid() : ""};
}

std::string erase_all(std::string text, const std::string& part) {
  for (std::size_t at = text.find(part); !part.empty() && at != std::string::npos;
       at = text.find(part, at))
    text.erase(at, part.size());
  return text;
}

// Paths that end in the same problem, or in matching problems of sibling resources. The group
// becomes one Cause, which is described by the first path.
struct CauseGroup {
  std::vector<CausePath> paths;
  std::set<ResourceId> members;
  std::set<ResourceId> victims;
  std::optional<Time> since;
  bool is_cluster_wide = false;

  [[nodiscard]] const Problem& problem() const { return *paths.front().problem; }
  [[nodiscard]] auto sort_key() const {
    return std::tuple(problem().rank, since.value_or(Time::max()), id_of(paths.front()));
  }
};

// Prefers the path that explains more problems, and then the path whose problem began first.
bool is_better(const CausePath& one, const CausePath& other) {
  const auto key = [](const CausePath& path) {
    const Problem& first_problem = path.steps.back()->diagnosis.problems.front();
    return std::tuple(-std::ranges::count_if(path.steps, &DiagnosedResource::has_problem),
                      path.problem->since.value_or(Time::max()),
                      first_problem.since.value_or(Time::max()), -std::ssize(path.steps));
  };
  return key(one) < key(other);
}

// Returns the groups with the most likely cause first.
std::vector<CauseGroup> group_paths(std::vector<CausePath> paths) {
  std::ranges::stable_sort(paths, is_better);
  // Problems are grouped by parent (or else by namespace), by kind, and by group key.
  using Key = std::pair<Name, std::string>;
  std::map<std::pair<ResourceId, std::string>, Key> keys;
  std::map<Key, CauseGroup> groups;
  for (CausePath& path : paths) {
    const Problem& problem = *path.problem;
    const ResourceId member = id_of(path);
    const std::vector<ResourceView> parents = path.steps.back()->resource.parents();
    Name scope = parents.empty() || problem.blamed_resource ? Name{.space = member.name.space}
                                                            : parents.front().name();
    scope.kind += '/' + member.name.kind;
    const std::string group_key =
        problem.group_key.value_or(problem.reason + erase_all(problem.message, member.name.name));
    const Key& key = keys.try_emplace({member, problem.reason}, scope, group_key).first->second;
    CauseGroup& group = groups[key];
    group.members.insert(member);
    if (problem.since) group.since = std::min(*problem.since, group.since.value_or(Time::max()));
    for (const DiagnosedResource* step : path.steps) {
      group.is_cluster_wide |= step->has_problem() && step->diagnosis.is_cluster_wide;
      if (step->has_problem() && (step != path.steps.back() || problem.blamed_resource))
        group.victims.insert(id_of(step->resource));
    }
    group.paths.push_back(std::move(path));
  }
  std::vector<CauseGroup> all;
  for (CauseGroup& group : groups | std::views::values) all.push_back(std::move(group));
  std::ranges::stable_sort(all, {}, &CauseGroup::sort_key);
  return all;
}

void add_evidence(const CauseGroup& group, Cause& cause) {
  constexpr std::size_t max_objects = 5;
  constexpr std::size_t max_events = 2;
  for (const CausePath& path : group.paths) {
    if (cause.evidence.size() >= max_objects) break;
    const ResourceView& reporter = path.steps.back()->resource;
    reporter.raw_object().cite(cause.evidence, to_string(reporter.name()));
  }
  std::ranges::copy(group.problem().evidence, std::back_inserter(cause.evidence));
  if (group.problem().blamed_resource) return;
  const std::vector<RawObject> events = group.paths.front().steps.back()->resource.warnings();
  for (const RawObject& event : events | std::views::reverse | std::views::take(max_events))
    event.cite(cause.evidence, "Event " + describe_event(event.object()));
}

Cause cause_of(const CauseGroup& group) {
  const CausePath& path = group.paths.front();
  const Problem& problem = group.problem();
  Cause cause{.subject = id_of(path),
              .reason = problem.reason,
              .message = problem.message,
              .since = group.since,
              .victims = {group.victims.begin(), group.victims.end()},
              .rank = problem.rank,
              .is_root_cause = problem.is_root_cause,
              .remarks = problem.remarks};
  std::ranges::remove_copy(group.members, std::back_inserter(cause.alike), cause.subject);
  for (const DiagnosedResource* step : path.steps) cause.path.push_back(id_of(step->resource));
  const DiagnosedResource* top = *std::ranges::find_if(path.steps, &DiagnosedResource::has_problem);
  if (top != path.steps.back()) {
    const Problem& symptom = top->diagnosis.problems.front();
    cause.symptom = fmt::format("{}/{}: {}. {}", top->resource.name().kind,
                                top->resource.name().name, symptom.reason, symptom.message);
  }
  if (problem.blamed_resource) cause.path.push_back(cause.subject);
  add_evidence(group, cause);
  return cause;
}

std::vector<Cause> causes_of(std::vector<CausePath> paths) {
  std::vector<Cause> causes;
  for (const CauseGroup& group : group_paths(std::move(paths))) {
    Cause& cause = causes.emplace_back(cause_of(group));
    cause.edit = find_preceding_edit(group.paths.front(), group.since);
    // An edit is unlikely to be the trigger if all went well for a day after it. A cluster update
    // is the exception, because an update can take that long.
    if (cause.edit && !group.is_cluster_wide &&
        later_by(cause.edit->stamp.time, std::chrono::days(1)) < group.since)
      cause.edit.reset();
  }
  return causes;
}

}  // namespace

WhyAnswer why_at(const journal::Journal& journal, const Rules& rules, const Selection& selection,
                 const Moment& moment, std::span<const Diagnoser> diagnosers) {
  core::HistoryReader reader(journal, rules);
  seek_to(reader, moment);
  const ObjectArchive archive(journal, moment.through);
  ClusterView cluster(reader, archive, selection.kinds());
  const CaptureGaps gaps(reader, moment);
  WhyAnswer answer{.moment = moment, .limits = gaps.warnings(), .unread = gaps.unread_kinds()};
  answer.is_estimated = is_estimated(journal, moment);
  if (moment.time)
    cluster.now = {*moment.time, answer.is_estimated ? Timing::estimated : Timing::measured};

  std::vector<ResourceView> resources;
  std::set<Name> names;
  for (const core::ResourceState& resource : reader.resources_by_name()) {
    if (!selection.includes(resource.name())) continue;
    resources.emplace_back(cluster, resource);
    names.insert(resource.name());
  }
  UnshownObjects unshown = find_unshown_objects(cluster, selection);
  names.insert(unshown.names.begin(), unshown.names.end());
  if (moment.is_beyond_end) warn_of_unfired_timers(reader, selection, answer.warnings);
  selection.check_unambiguous(names);
  if (names.empty() && !selection.is_everything()) {
    names = all_resource_names(journal);
    selection.check_known(names, journal);
    if (auto hint = selection.empty_result_hint(names)) answer.warnings.push_back(std::move(*hint));
  }

  CauseSearch search(cluster.now.known(), diagnosers);
  CauseSearch::Result result = search.run(resources);
  answer.has_history = archive.end_of_streams().has_value();
  answer.examined = search.examined() + unshown.names.size();
  answer.unknown = result.unknown + unshown.names.size();
  // Unless the user named a resource, a failure that is over and began more than three hours ago
  // is only a leftover. The partition puts the leftovers first, and returns the other paths.
  const auto current = std::ranges::stable_partition(result.causes, [&](const CausePath& path) {
    const Problem& problem = *path.problem;
    return !selection.has_name() && problem.rank == Rank::past_failure && problem.since &&
           later_by(*problem.since, std::chrono::hours(3)) < moment.time;
  });
  answer.causes = causes_of({current.begin(), current.end()});
  for (const Diagnoser& diagnoser : diagnosers) {
    if (diagnoser.order_causes != nullptr) diagnoser.order_causes(cluster, answer.causes);
  }
  answer.leftovers = causes_of({result.causes.begin(), current.begin()});
  for (const CauseGroup& group : group_paths(std::move(result.under_way)))
    answer.under_way.push_back(cause_of(group));
  if (selection.has_name() && resources.size() == 1 &&
      resources[0].derived().reason == "NoEvidence") {
    answer.limits.push_back(to_string(resources[0].name()) +
                            ": it has no condition that says whether it is well");
  }
  std::ranges::move(result.limits, std::back_inserter(answer.limits));
  std::ranges::move(unshown.limits, std::back_inserter(answer.limits));
  return answer;
}

}  // namespace recount::incident
