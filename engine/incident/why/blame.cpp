#include "engine/incident/why/blame.hpp"

#include <algorithm>
#include <ranges>
#include <set>

#include "engine/capture/kube/quantity.hpp"
#include "engine/incident/diff/writers.hpp"

namespace recount::incident {
namespace {

using namespace std::chrono_literals;
using Steps = std::span<const DiagnosedResource* const>;

// A change is unlikely to explain a problem if all went well for longer than this after it.
constexpr Duration longest_delay = 24h;
// A change takes at most this long to show a problem that was already there.
constexpr Duration longest_exposure = 10min;

// The end of the second, because the timestamps in an object are truncated to whole seconds.
Time end_of_second(std::optional<Time> time) {
  return time ? later_by(*time, Duration(1s) - Duration(1)) : Time::max();
}

bool is_at_most(Duration distance, Time earlier, std::optional<Time> later) {
  return !later || later_by(earlier, distance) >= *later;
}

bool precedes_success(const ObjectChange& change, const Problem& problem) {
  return problem.last_success && change.edit.stamp.time < end_of_second(problem.last_success);
}

bool only_raises_limits(ObjectChange change, const Suspect& suspect) {
  std::erase_if(change.edit.fields, [](const FieldChange& field) {
    const std::optional<double> from = capture::parse_quantity(field.from.value_or(""));
    return from && (!field.to || capture::parse_quantity(*field.to) > from);
  });
  return !change.touches(suspect.fields);
}

bool concerns(const ObjectChange& change, const Suspect& suspect) {
  if (change.type == ObjectChange::Type::deletion || change.is_replacement) return true;
  if (suspect.is_limit && change.type == ObjectChange::Type::edit)
    return !only_raises_limits(change, suspect);
  return change.type == ObjectChange::Type::creation ? suspect.counts_creation
                                                     : change.touches(suspect.fields);
}

bool came_in_time(const ObjectChange& change, const Problem& problem) {
  const Stamp& stamp = change.edit.stamp;
  const Time latest = end_of_second(problem.first_failure ? problem.first_failure : problem.since);
  // A later dump shows only that the object was gone by then.
  if (change.type == ObjectChange::Type::deletion)
    return (stamp.time <= latest || stamp.timing != Timing::measured) &&
           !precedes_success(change, problem);
  return stamp.time <= latest && !precedes_success(change, problem) &&
         (problem.last_success || is_at_most(longest_delay, stamp.time, problem.since));
}

// The last change of a problem's suspects.
struct SuspectChange {
  std::optional<Edit> edit;
  bool is_certain = true;  // it is known to have changed a field that matters
  bool is_old = false;     // it is an edit from long before the problem
  // A dump leaves it open which change was the last.
  bool is_in_doubt = false;
};

SuspectChange last_change_of_suspects(const Problem& problem, ChangeHistory& history) {
  SuspectChange last;
  std::set<Name> changed;
  for (const Suspect& suspect : problem.suspects) {
    for (const ObjectChange& change : history.of(suspect.name)) {
      if (!concerns(change, suspect)) continue;
      const Stamp& stamp = change.edit.stamp;
      last.is_in_doubt |= !stamp.known();
      if (!stamp.known() || !came_in_time(change, problem)) continue;
      changed.insert(suspect.name);
      if (last.edit && stamp.time < last.edit->stamp.time) continue;
      last.edit = change.explained_by(suspect.fields);
      last.is_certain = !change.may_be_of_other_fields(suspect.fields);
      last.is_old = change.type != ObjectChange::Type::deletion &&
                    !is_at_most(longest_delay, stamp.time, problem.since);
    }
  }
  last.is_in_doubt |= !last.is_certain && (changed.size() > 1 || !problem.blames_last_change);
  return last;
}

bool uses(const DiagnosedResource& user, const DiagnosedResource& used) {
  return std::ranges::count(user.diagnosis.uses, used.resource.incarnation(),
                            &ResourceView::incarnation) > 0;
}

// Splits the path wherever a resource only uses the next one. Each part is a chain of owners.
std::vector<Steps> chains_of(Steps steps) {
  std::vector<Steps> chains;
  std::size_t start = 0;
  for (std::size_t end = 1; end <= steps.size(); ++end) {
    if (end < steps.size() && !uses(*steps[end - 1], *steps[end])) continue;
    chains.push_back(steps.subspan(start, end - start));
    start = end;
  }
  return chains;
}

// A resource whose change reaches the end of a chain.
struct Source {
  ResourceView resource;
  const Diagnosis* diagnosis = nullptr;  // null for an owner that the question did not select
};

std::vector<Source> sources_of(Steps chain) {
  constexpr std::size_t max_owners = 8;
  std::vector<Source> sources;
  for (std::vector<ResourceView> owners = chain.front()->resource.parents();
       !owners.empty() && sources.size() < max_owners; owners = owners.front().parents())
    sources.insert(sources.begin(), {owners.front()});
  for (const DiagnosedResource* step : chain) sources.push_back({step->resource, &step->diagnosis});
  // A resource that stands for the cluster has a part only in the problems that it shares.
  std::erase_if(sources, [](const Source& source) {
    return source.diagnosis != nullptr && source.diagnosis->is_cluster_wide &&
           source.diagnosis->problems.empty();
  });
  return sources;
}

// Whether the change gives a controller something to do. Its labels do not.
bool starts_work(const ObjectChange& change, const ResourceView& resource) {
  static const std::vector<std::string> spec{"^spec", "paused]"};
  if (change.type == ObjectChange::Type::creation &&
      resource.derived().health == Health::terminating)
    return false;
  // An owner creates and deletes its children, whatever the capture calls the writer.
  if (change.type == ObjectChange::Type::creation || change.type == ObjectChange::Type::deletion)
    return resource.parents().empty();
  return change.touches(spec) ||
         (change.type == ObjectChange::Type::edit && change.edit.fields.empty());
}

// The last change that `accepts` of the topmost source that has one.
std::optional<Edit> last_change_of_sources(const std::vector<Source>& sources,
                                           ChangeHistory& history, auto accepts) {
  for (const Source& source : sources) {
    const bool is_cluster_wide = source.diagnosis != nullptr && source.diagnosis->is_cluster_wide;
    std::vector<ObjectChange> changes = history.of(source.resource.name());
    if (source.diagnosis != nullptr && source.diagnosis->edit) {
      std::erase_if(changes, [](const ObjectChange& change) {
        return change.type != ObjectChange::Type::edit;
      });
      changes.insert(changes.begin(), {.edit = *source.diagnosis->edit});
    }
    for (const ObjectChange& change : changes | std::views::reverse) {
      if (change.edit.stamp.known() && starts_work(change, source.resource) &&
          accepts(change, is_cluster_wide))
        return change.explained_by({});
    }
  }
  return std::nullopt;
}

// The change that set off the work that failed, for a problem that no suspect explains.
std::optional<Edit> find_trigger(const CausePath& path, const Problem& problem,
                                 ChangeHistory& history) {
  const Time latest = end_of_second(problem.first_failure ? problem.first_failure : problem.since);
  const auto accepts = [&](const ObjectChange& change, bool is_cluster_wide) {
    const Time time = change.edit.stamp.time;
    if (time > latest) return false;
    if (is_cluster_wide) return true;
    if (problem.rank == Rank::infrastructure) return false;
    const bool is_recent = is_at_most(longest_exposure, time, problem.since);
    // A creation sets every field. But a dump cannot show that something else was deleted first.
    if (change.type == ObjectChange::Type::creation) {
      return is_recent && !precedes_success(change, problem) &&
             (problem.blames_last_change || (!change.is_inferred && !problem.suspects.empty()));
    }
    // A recent change may have succeeded in part.
    return problem.blames_last_change &&
           (is_recent ||
            (!precedes_success(change, problem) && is_at_most(longest_delay, time, problem.since)));
  };
  return last_change_of_sources(sources_of(chains_of(path.steps).back()), history, accepts);
}

// The change that made the topmost chain of owners run into the problem.
std::optional<Edit> find_exposure(const CausePath& path, const std::optional<Edit>& blamed,
                                  ChangeHistory& history) {
  for (const Steps chain : chains_of(path.steps)) {
    const DiagnosedResource& last = *chain.back();
    if (!last.has_problem()) continue;
    const Problem& first = &last == path.steps.back() ? *path.problem : last.diagnosis.problems[0];
    // A Service that has no endpoints only shows the problem of its workload.
    if (first.grace_period == never_late || (!first.doubt.empty() && &first != path.problem))
      continue;
    const auto accepts = [&](const ObjectChange& change, bool /*is_cluster_wide*/) {
      const Time time = change.edit.stamp.time;
      return first.since && time <= end_of_second(first.since) &&
             is_at_most(longest_exposure, time, first.since) &&
             (change.type != ObjectChange::Type::creation || !precedes_success(change, first)) &&
             (blamed ? time > blamed->stamp.time : !precedes_success(change, first));
    };
    const std::vector<Source> sources = sources_of(chain);
    // A change of a workload takes effect by itself.
    if (blamed && sources.front().resource.name() == blamed->name) return std::nullopt;
    if (auto change = last_change_of_sources(sources, history, accepts)) return change;
  }
  return std::nullopt;
}

// Whether the index leaves it possible that somebody changed an object, which is gone, in the day
// before `until`. Most such objects are Pods that only Kubernetes has written to.
bool may_have_been_changed(const ObjectArchive& archive, const Name& name,
                           std::optional<Time> until) {
  if (std::ranges::all_of(archive.writers_of(name), is_control_plane_writer)) return false;
  // The times in an object come from other clocks than the time of its observation.
  constexpr Duration max_skew = 1h;
  const Stamp last = archive.observations_of(name, Sequence::last).back().stamp;
  return last.timing != Timing::measured || is_at_most(longest_delay + max_skew, last.time, until);
}

// The objects in a namespace, in order, apart from Events and the children of existing objects.
std::vector<Name> names_that_may_have_changed(const ClusterView& cluster, const std::string& space,
                                              std::optional<Time> until) {
  const ObjectArchive& archive = cluster.archive();
  std::vector<Name> names;
  for (const Name& scope : archive.scopes()) {
    if (scope.space != space || archive.has_only_events(scope)) continue;
    for (const Name& name : archive.names_in(scope)) {
      const std::optional<ResourceView> resource = cluster.find(name);
      if (!name.name.empty() &&
          (resource ? resource->parents().empty() : may_have_been_changed(archive, name, until)) &&
          archive.observations_of(name, Sequence::last).back().form != capture::Form::event)
        names.push_back(name);
    }
  }
  return names;
}

}  // namespace

Blame find_blame(const CausePath& path, const Problem& problem, ChangeHistory& history) {
  SuspectChange found = last_change_of_suspects(problem, history);
  const std::optional<Edit> trigger = find_trigger(path, problem, history);
  if (found.edit && !problem.blamed_resource) {
    // A new image explains a failure at least as well as a change that may not have happened, and
    // better than one that did no harm for long.
    const auto is_image = [](const FieldChange& field) { return field.path.ends_with(".image"); };
    const bool has_rival = trigger && trigger->name != found.edit->name &&
                           std::ranges::any_of(trigger->fields, is_image);
    found.is_in_doubt |= has_rival && !found.is_certain && !found.is_old;
    if (found.is_old && (has_rival || !find_exposure(path, found.edit, history)))
      found.edit.reset();
  }
  Blame blame;
  if (!found.is_in_doubt)
    blame = {.edit = found.edit ? found.edit : trigger, .is_of_suspect = bool(found.edit)};
  const bool has_unseen_cause =
      found.is_in_doubt || (!problem.blames_last_change && !problem.suspects.empty());
  // A Node fails whether or not anything was released just before.
  if (problem.rank != Rank::infrastructure && (blame.edit || has_unseen_cause))
    blame.exposed_by = find_exposure(path, blame.edit, history);
  return blame;
}

std::vector<Edit> recent_changes(const std::string& space, std::optional<Time> until,
                                 ChangeHistory& history) {
  constexpr std::size_t max_changes = 3;
  std::vector<Edit> edits;
  for (const Name& name : names_that_may_have_changed(history.cluster(), space, until)) {
    for (const ObjectChange& change : history.of(name)) {
      const std::optional<Time> time = change.edit.stamp.known();
      if (time && *time <= end_of_second(until) && is_at_most(longest_delay, *time, until) &&
          !change.edit.author.empty())
        edits.push_back(change.explained_by({}));
    }
  }
  std::ranges::stable_sort(edits, std::greater(), [](const Edit& edit) { return edit.stamp.time; });
  edits.resize(std::min(edits.size(), max_changes));
  return edits;
}

}  // namespace recount::incident
