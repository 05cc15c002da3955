#include "engine/incident/why/cause_list.hpp"

#include <algorithm>
#include <ranges>
#include <set>
#include <tuple>

#include <fmt/core.h>

#include "engine/incident/query/kube_event.hpp"
#include "engine/incident/why/blame.hpp"
#include "engine/incident/why/host_diagnosis.hpp"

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

// Paths that end in the same problem, or in matching problems of related resources. The group
// becomes one Cause, which is described by the first path.
struct CauseGroup {
  std::vector<CausePath> paths;
  std::set<ResourceId> members;
  std::set<ResourceId> victims;
  std::set<std::string> doubts;
  std::optional<Time> since;
  bool is_since_estimated = false;
  const Problem* worst = nullptr;  // the problem on any of the paths that has the worst impact

  [[nodiscard]] const Problem& problem() const { return *paths.front().problem; }

  void add(CausePath path) {
    const Problem& own = *path.problem;
    members.insert(id_of(path));
    // The earliest time that a problem gives is better than any estimate.
    if (own.since && (!since || std::pair(own.is_since_estimated, own.since) <
                                    std::pair(is_since_estimated, since))) {
      since = own.since;
      is_since_estimated = own.is_since_estimated;
    }
    for (const DiagnosedResource* step : path.steps) {
      if (!step->has_problem()) continue;
      const bool is_last = step == path.steps.back();
      if (!is_last || own.blamed_resource) victims.insert(id_of(step->resource));
      const Problem& felt = is_last ? own : step->diagnosis.problems.front();
      if (!is_last && !felt.doubt.empty()) doubts.insert(felt.doubt);
      if (felt.impact && (worst == nullptr || felt.impact < worst->impact)) worst = &felt;
    }
    paths.push_back(std::move(path));
  }

  [[nodiscard]] Impact impact() const {
    const Rank rank = problem().rank;
    if (rank == Rank::past_failure) return Impact::none;
    const Impact by_rank = rank == Rank::delay ? Impact::stalled : Impact::degraded;
    return worst != nullptr ? worst->impact.value_or(by_rank) : by_rank;
  }
};

// Prefers the path that explains more problems, and then the path whose problem began first.
bool is_better(const CausePath& one, const CausePath& other) {
  const auto key = [](const CausePath& path) {
    const Problem& first_problem = path.steps.back()->diagnosis.problems.front();
    return std::tuple(path.problem->rank == Rank::past_failure,
                      -std::ranges::count_if(path.steps, &DiagnosedResource::has_problem),
                      path.problem->since.value_or(Time::max()),
                      first_problem.since.value_or(Time::max()), -std::ssize(path.steps));
  };
  return key(one) < key(other);
}

// The problems in one scope are merged if they have the same group key.
Name scope_of(const CausePath& path, const Name& member) {
  if (path.problem->is_shared) return {};
  const ResourceView& reporter = path.steps.back()->resource;
  Name scope = path.problem->blamed_resource || reporter.parents().empty()
                   ? Name{.space = member.space}
                   : topmost_owner(reporter).name();
  scope.kind += '/' + member.kind;
  return scope;
}

std::vector<CauseGroup> group_paths(std::vector<CausePath> paths) {
  std::ranges::stable_sort(paths, is_better);
  using Key = std::pair<Name, std::string>;
  std::map<std::pair<ResourceId, std::string>, Key> keys;
  std::map<Key, CauseGroup> groups;
  for (CausePath& path : paths) {
    const Problem& problem = *path.problem;
    const ResourceId member = id_of(path);
    const std::string group_key =
        problem.group_key.value_or(problem.reason + erase_all(problem.message, member.name.name));
    const Key& key =
        keys.try_emplace({member, problem.reason}, scope_of(path, member.name), group_key)
            .first->second;
    groups[key].add(std::move(path));
  }
  std::vector<CauseGroup> all;
  for (CauseGroup& group : groups | std::views::values) all.push_back(std::move(group));
  return all;
}

void add_events(const ResourceView& resource, Cause& cause) {
  constexpr std::size_t max_cited = 2;
  const std::vector<RawObject> events = distinct_events(resource);
  for (const RawObject& event : events)
    cause.events.push_back(
        {resource.name(), describe_event(event.object()), is_routine_event(event)});
  const auto is_warning = [](const RawObject& event) { return event["type"].text() == "Warning"; };
  for (const RawObject& event :
       events | std::views::reverse | std::views::filter(is_warning) | std::views::take(max_cited))
    event.cite(cause.evidence, "Event " + event["reason"].scalar());
}

void add_evidence(const CauseGroup& group, const Problem& problem, Cause& cause) {
  constexpr std::size_t max_objects = 5;
  const ResourceView& first_reporter = group.paths.front().steps.back()->resource;
  const std::optional<ResourceView> blamed =
      problem.blamed_resource ? first_reporter.cluster().find(*problem.blamed_resource)
                              : std::nullopt;
  if (blamed) blamed->raw_object().cite(cause.evidence, to_string(blamed->name()));
  for (const CausePath& path : group.paths) {
    if (cause.evidence.size() >= max_objects) break;
    const ResourceView& reporter = path.steps.back()->resource;
    reporter.raw_object().cite(cause.evidence, to_string(reporter.name()));
  }
  for (const Citation& citation : problem.evidence) {
    if (std::ranges::count(cause.evidence, citation) == 0) cause.evidence.push_back(citation);
  }
  add_events(first_reporter, cause);
  if (blamed) add_events(*blamed, cause);
}

Cause cause_of(const CauseGroup& group, const Problem& problem) {
  const CausePath& path = group.paths.front();
  Cause cause{.subject = id_of(path),
              .reason = problem.reason,
              .message = problem.message,
              .since = group.since,
              .is_since_estimated = group.is_since_estimated,
              .victims = {group.victims.begin(), group.victims.end()},
              .rank = problem.rank,
              .is_root_cause = problem.is_root_cause,
              .impact = group.impact(),
              .impact_text = group.worst != nullptr ? group.worst->impact_text : "",
              .remarks = problem.remarks,
              .next = problem.next};
  std::ranges::copy(group.doubts, std::back_inserter(cause.remarks));
  const Name& name = cause.subject.name;
  if (path.steps.back()->resource.origin() == Origin::driven) {
    // An answer is the same from every copy of a journal, so it does not name the folder.
    cause.next = {"recount", "timeline", "-f", "JOURNAL", name.kind + '/' + name.name, "--events"};
    if (!name.space.empty()) cause.next.insert(cause.next.end(), {"-n", name.space});
  }
  if (cause.next.empty())
    cause.next = kubectl_command(name.space, {"describe", kubectl_kind(name) + '/' + name.name});
  std::ranges::remove_copy(group.members, std::back_inserter(cause.alike), cause.subject);
  for (const DiagnosedResource* step : path.steps) cause.path.push_back(id_of(step->resource));
  const DiagnosedResource* top = *std::ranges::find_if(path.steps, &DiagnosedResource::has_problem);
  if (top != path.steps.back()) {
    const Problem& symptom = top->diagnosis.problems.front();
    cause.symptom = fmt::format("{}: {}. {}", kind_and_name(top->resource.name()), symptom.reason,
                                symptom.message);
  }
  if (problem.blamed_resource) cause.path.push_back(cause.subject);
  add_evidence(group, problem, cause);
  return cause;
}

void add_blame(const Blame& blame, const Problem& problem, Cause& cause) {
  cause.edit = blame.edit;
  cause.exposed_by = blame.exposed_by;
  if (!blame.edit || !blame.exposed_by || blame.edit->name == blame.exposed_by->name ||
      problem.blamed_resource || !problem.blames_last_change ||
      std::ranges::count(problem.suspects, blame.exposed_by->name, &Suspect::name) == 0)
    return;
  cause.remarks.push_back(fmt::format(
      "Both {} and {} changed before it failed, and the capture does not prove which is at fault.",
      kind_and_name(blame.edit->name), kind_and_name(blame.exposed_by->name)));
}

void add_recent_changes(ChangeHistory& history, Cause& cause) {
  const auto in_namespace = std::ranges::find_if(
      cause.path, [](const ResourceId& step) { return !step.name.space.empty(); });
  if (in_namespace == cause.path.end() || cause.rank == Rank::infrastructure) return;
  cause.recent_changes = recent_changes(in_namespace->name.space, cause.since, history);
  std::erase_if(cause.recent_changes, [&](const Edit& edit) {
    return cause.exposed_by && edit.name == cause.exposed_by->name &&
           edit.stamp.time == cause.exposed_by->stamp.time;
  });
}

// Makes `other`, which the same change explains, a part of `cause`.
void absorb(Cause& cause, const Cause& other) {
  constexpr std::size_t max_remarks = 8;
  if (cause.remarks.size() < max_remarks) {
    cause.remarks.push_back(fmt::format("The same change explains {}: {}. {}",
                                        kind_and_name(other.subject.name), other.reason,
                                        other.message));
  }
  std::set<ResourceId> victims(cause.victims.begin(), cause.victims.end());
  victims.insert(other.subject);
  victims.insert(other.alike.begin(), other.alike.end());
  victims.insert(other.victims.begin(), other.victims.end());
  victims.erase(cause.subject);
  cause.victims = {victims.begin(), victims.end()};
}

}  // namespace

std::vector<Cause> list_causes(std::vector<CausePath> paths, ChangeHistory* history) {
  constexpr std::size_t max_with_context = 5;
  constexpr std::size_t max_with_actors = 50;  // Each reads the histories of its path.
  std::vector<CauseGroup> groups = group_paths(std::move(paths));
  std::ranges::stable_sort(groups, {}, [](const CauseGroup& group) {
    return std::tuple(group.impact(), group.since.value_or(Time::max()), group.problem().rank,
                      id_of(group.paths.front()));
  });
  std::vector<Cause> causes;
  std::map<std::pair<Name, Time>, std::size_t> cause_of_change;
  for (const CauseGroup& group : groups) {
    Problem problem = group.problem();
    problem.since = group.since;
    if (const auto add_details = problem.add_details) add_details(problem);
    Cause cause = cause_of(group, problem);
    const Blame blame =
        history != nullptr ? find_blame(group.paths.front(), problem, *history) : Blame();
    if (blame.edit && blame.is_of_suspect) {
      const auto [earlier, is_new] =
          cause_of_change.try_emplace({blame.edit->name, blame.edit->stamp.time}, causes.size());
      if (!is_new) {
        absorb(causes[earlier->second], cause);
        continue;
      }
    }
    add_blame(blame, problem, cause);
    const CausePath& path = group.paths.front();
    if (path.steps.back()->resource.origin() == Origin::driven && causes.size() < max_with_actors)
      std::ranges::move(describe_last_actors(path), std::back_inserter(cause.remarks));
    if (history != nullptr && !cause.edit && causes.size() < max_with_context)
      add_recent_changes(*history, cause);
    causes.push_back(std::move(cause));
  }
  return causes;
}

}  // namespace recount::incident
