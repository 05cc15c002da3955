#include "engine/incident/why/why.hpp"

#include <algorithm>
#include <ranges>
#include <tuple>

#include <fmt/core.h>

#include "engine/core/replay/history_reader.hpp"
#include "engine/incident/query/caveats.hpp"
#include "engine/incident/why/cause_search.hpp"

namespace recount::incident {
namespace {

ResourceId identity_of(const ResourceView& subject) { return {subject.name(), subject.uid()}; }

ResourceId identity_of(const CausePath& trail) {
  const ResourceView& witness = trail.path.back()->subject;
  const std::optional<Name>& blamed_resource = trail.problem->blamed_resource;
  if (!blamed_resource) return identity_of(witness);
  const std::optional<ResourceView> captured = witness.cluster().find(*blamed_resource);
  return {*blamed_resource, captured ? captured->uid() : ""};
}

std::string without(std::string text, const std::string& part) {
  for (std::size_t at = text.find(part); !part.empty() && at != std::string::npos;
       at = text.find(part, at))
    text.erase(at, part.size());
  return text;
}

// Trails that end in the same cause, or in like ones. The first stands for them all.
struct Group {
  std::vector<CausePath> trails;
  std::set<ResourceId> members;
  std::set<ResourceId> victims;
  std::optional<Time> since;
  bool is_cluster_wide = false;

  [[nodiscard]] const Problem& problem() const { return *trails.front().problem; }
  [[nodiscard]] auto sort_key() const {
    const Rank rank = problem().rank;
    const bool goes_by_age = rank == Rank::symptom || rank == Rank::symptom_without_change;
    return std::tuple(rank == Rank::past_failure, !is_cluster_wide || rank == Rank::delay, rank,
                      goes_by_age ? 0 : -std::ssize(victims), since.value_or(Time::max()),
                      identity_of(trails.front()));
  }
};

// The trail that explains most, and then the one whose trouble began first.
bool is_better(const CausePath& one, const CausePath& other) {
  const auto key = [](const CausePath& trail) {
    const Problem& of_witness = trail.path.back()->diagnosis.problems.front();
    return std::tuple(-std::ranges::count_if(trail.path, &Examined::is_troubled),
                      trail.problem->since.value_or(Time::max()),
                      of_witness.since.value_or(Time::max()), -std::ssize(trail.path));
  };
  return key(one) < key(other);
}

std::vector<Group> grouped(std::vector<CausePath> trails) {
  std::ranges::stable_sort(trails, is_better);
  using Key = std::pair<Name, std::string>;  // the parent, and the likeness
  std::map<std::pair<ResourceId, std::string>, Key> keys;
  std::map<Key, Group> groups;
  for (CausePath& trail : trails) {
    const Problem& problem = *trail.problem;
    const ResourceId member = identity_of(trail);
    const std::vector<ResourceView> parents = trail.path.back()->subject.parents();
    Name family = parents.empty() || problem.blamed_resource ? Name{.space = member.name.space}
                                                             : parents.front().name();
    family.kind += '/' + member.name.kind;
    const std::string group_key =
        problem.group_key.value_or(problem.reason + without(problem.message, member.name.name));
    const Key& key = keys.try_emplace({member, problem.reason}, family, group_key).first->second;
    Group& group = groups[key];
    group.members.insert(member);
    if (problem.since) group.since = std::min(*problem.since, group.since.value_or(Time::max()));
    for (const Examined* step : trail.path) {
      group.is_cluster_wide |= step->is_troubled() && step->diagnosis.is_cluster_wide;
      if (step->is_troubled() && (step != trail.path.back() || problem.blamed_resource))
        group.victims.insert(identity_of(step->subject));
    }
    group.trails.push_back(std::move(trail));
  }
  std::vector<Group> all;
  for (Group& group : groups | std::views::values) all.push_back(std::move(group));
  std::ranges::stable_sort(all, {}, &Group::sort_key);
  return all;
}

std::optional<Edit> observed_edit(const ResourceView& subject, Time latest) {
  const ObjectArchive& archive = subject.cluster().archive();
  auto entries = archive.observations_of(subject.name(), subject.cluster().last_record());
  entries = {
      std::ranges::lower_bound(entries, subject.incarnation(), {}, &ObjectArchive::Entry::sequence),
      entries.end()};
  std::vector<Edit> edits = edits_in(archive, entries);
  for (Edit& edit : edits | std::views::reverse) {
    if (changes_spec(edit) && edit.stamp.time <= latest) return std::move(edit);
  }
  // What has run for long was not made broken.
  constexpr std::chrono::minutes lately(10);
  if (entries.empty() || subject.origin() != Origin::born ||
      later_by(entries.front().stamp.time, lately) < latest)
    return std::nullopt;
  const RawObject first = archive.open(entries.front());
  Edit creation{.name = subject.name(),
                .stamp = first->stamp,
                .author = first->user.empty() ? last_field_manager(first.object(), "spec").first
                                              : first->user,
                .summary = "it was created"};
  first.cite(creation.evidence, "the change");
  return creation;
}

std::optional<Edit> managed_edit(const ResourceView& subject, Time latest) {
  const RawObject seen = subject.raw_object();
  const auto [manager, time] = last_field_manager(seen.object(), "spec");
  if (!time || time > latest || seen["metadata"]["generation"].integer() <= 1) return std::nullopt;
  Edit edit{.name = subject.name(),
            .stamp = {*time, Timing::measured},
            .author = manager,
            .summary = "it was written to; a dump does not show how"};
  seen.cite(edit.evidence, "the change");
  return edit;
}

// People edit at the top, and controllers pass that on.
std::optional<Edit> edit_before(const CausePath& trail, std::optional<Time> since) {
  // An object's own times are cut to the second.
  const Time latest = since ? later_by(*since, std::chrono::seconds(1)) : Time::max();
  std::vector<const Examined*> steps = trail.path;
  // What runs on a Node does not bring it down.
  std::erase_if(steps, [&](const Examined* step) {
    return !step->is_troubled() || (trail.problem->rank == Rank::infrastructure &&
                                    step != trail.path.back() && !step->diagnosis.is_cluster_wide);
  });
  for (const Examined* step : steps) {
    const std::optional<Edit> seen = observed_edit(step->subject, latest);
    const std::optional<Edit>& inferred = step->diagnosis.edit;
    if (seen && (!seen->fields.empty() || !inferred)) return seen;
    if (inferred && inferred->stamp.time <= latest) return inferred;
  }
  return managed_edit(steps.front()->subject, latest);
}

void add_evidence(const Group& group, Cause& cause) {
  constexpr std::size_t most_places = 5;
  constexpr std::size_t most_events = 2;
  for (const CausePath& trail : group.trails) {
    if (cause.evidence.size() >= most_places) break;
    const ResourceView& witness = trail.path.back()->subject;
    witness.raw_object().cite(cause.evidence, to_string(witness.name()));
  }
  std::ranges::copy(group.problem().evidence, std::back_inserter(cause.evidence));
  if (group.problem().blamed_resource) return;
  const std::vector<RawObject> events = group.trails.front().path.back()->subject.warnings();
  for (const RawObject& event : events | std::views::reverse | std::views::take(most_events))
    event.cite(cause.evidence, "Event " + words_of_event(event.object()));
}

Cause cause_of(const Group& group) {
  const CausePath& trail = group.trails.front();
  const Problem& problem = group.problem();
  Cause cause{.subject = identity_of(trail),
              .reason = problem.reason,
              .message = problem.message,
              .since = group.since,
              .victims = {group.victims.begin(), group.victims.end()},
              .remarks = problem.remarks};
  std::ranges::remove_copy(group.members, std::back_inserter(cause.alike), cause.subject);
  for (const Examined* step : trail.path) cause.path.push_back(identity_of(step->subject));
  const Examined* top = *std::ranges::find_if(trail.path, &Examined::is_troubled);
  if (top != trail.path.back()) {
    const Problem& symptom = top->diagnosis.problems.front();
    cause.symptom = fmt::format("{}/{}: {}. {}", top->subject.name().kind, top->subject.name().name,
                                symptom.reason, symptom.message);
  }
  if (problem.blamed_resource) cause.path.push_back(cause.subject);
  add_evidence(group, cause);
  return cause;
}

std::vector<Cause> causes_of(std::vector<CausePath> trails) {
  std::vector<Cause> causes;
  std::set<Name> explained;  // symptoms that a likelier cause lies under
  for (const Group& group : grouped(std::move(trails))) {
    Cause& cause = causes.emplace_back(cause_of(group));
    cause.edit = edit_before(group.trails.front(), group.since);
    // What went well for a day was not broken by that change. An update can take as long, though.
    if (cause.edit && !group.is_cluster_wide &&
        later_by(cause.edit->stamp.time, std::chrono::days(1)) < group.since)
      cause.edit.reset();
    const bool is_shared = !explained.insert(cause.path.front().name).second;
    cause.may_be_victim = is_shared && group.is_cluster_wide &&
                          group.problem().rank >= Rank::symptom && !group.problem().is_root_cause;
  }
  return causes;
}

}  // namespace

WhyAnswer why_at(const journal::Journal& journal, const Rules& rules, const Selection& selection,
                 const Moment& moment, std::span<const Diagnoser> diagnosers) {
  core::HistoryReader reader(journal, rules);
  go_to(reader, moment);
  const ObjectArchive archive(journal, moment.through);
  ClusterView cluster(reader, archive);
  WhyAnswer answer{.moment = moment, .limits = CaptureGaps(reader).warnings()};
  answer.is_estimated = is_estimated(journal, moment);
  if (moment.time)
    cluster.now = {*moment.time, answer.is_estimated ? Timing::estimated : Timing::measured};

  std::vector<ResourceView> subjects;
  std::set<Name> names;
  for (const core::ResourceState& resource : reader.resources_by_name()) {
    if (!selection.includes(resource.name())) continue;
    subjects.emplace_back(cluster, resource);
    names.insert(resource.name());
  }
  if (moment.is_beyond_end) warn_of_unfired_timers(reader, selection, answer.warnings);
  selection.check_unambiguous(names);
  if (names.empty() && !selection.is_everything()) {
    names = all_resource_names(journal);
    selection.check_known(names, journal.base());
    if (auto hint = selection.why_empty(names)) answer.warnings.push_back(std::move(*hint));
  }

  CauseSearch inquiry(cluster.now.known(), diagnosers);
  CauseSearch::Result result = inquiry.follow(subjects);
  answer.has_history = archive.end_of_streams().has_value();
  answer.examined = inquiry.examined();
  const auto current = std::ranges::stable_partition(result.causes, [&](const CausePath& trail) {
    const Problem& problem = *trail.problem;
    return !selection.has_name() && problem.rank == Rank::past_failure && problem.since &&
           later_by(*problem.since, std::chrono::hours(3)) < moment.time;
  });
  answer.causes = causes_of({current.begin(), current.end()});
  answer.leftovers = causes_of({result.causes.begin(), current.begin()});
  for (const Group& group : grouped(std::move(result.under_way)))
    answer.under_way.push_back(cause_of(group));
  if (selection.has_name() && subjects.size() == 1 &&
      subjects[0].derived().reason == "NoEvidence") {
    answer.limits.push_back(to_string(subjects[0].name()) +
                            ": it has no condition that says whether it is well");
  }
  std::ranges::move(result.limits, std::back_inserter(answer.limits));
  return answer;
}

}  // namespace recount::incident
