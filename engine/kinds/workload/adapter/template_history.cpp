#include "engine/kinds/workload/adapter/template_history.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include <recount/kinds/replica_set.hpp>

#include "engine/capture/kube/object.hpp"
#include "engine/incident/diff/object_changes.hpp"
#include "engine/incident/diff/writers.hpp"
#include "engine/incident/why/diagnosis.hpp"
#include "engine/incident/why/missing_objects.hpp"
#include "engine/incident/why/write_conflict.hpp"

namespace recount::workload {
namespace {

using namespace std::chrono_literals;
using namespace incident;

struct Revision {
  std::int64_t number = 0;
  RawObject set;
  std::optional<Time> start;
  std::string earlier_numbers;  // not empty if the Deployment has returned to this template
};

Revision read_revision(const ResourceView& set) {
  Revision revision{.set = set.raw_object()};
  const capture::Json annotations = revision.set["metadata"]["annotations"];
  revision.number = capture::read_count(annotations["deployment.kubernetes.io/revision"]);
  revision.earlier_numbers = annotations["deployment.kubernetes.io/revision-history"].scalar();
  revision.start = creation_time(revision.set);
  if (revision.earlier_numbers.empty()) return revision;
  // A rollback uses an old ReplicaSet again, so only its Pods show when that happened.
  std::optional<Time> first_pod;
  for (const ResourceView& pod : set.children()) {
    if (const std::optional<Time> created = creation_time(pod.raw_object()))
      first_pod = std::min(*created, first_pod.value_or(Time::max()));
  }
  if (first_pod) revision.start = first_pod;
  return revision;
}

std::vector<Revision> last_revisions(const ResourceView& owner) {
  constexpr std::size_t max_revisions = 6;
  std::vector<Revision> revisions;
  for (const ResourceView& child : owner.children()) {
    if (child.machine() == &ReplicaSet::definition) revisions.push_back(read_revision(child));
  }
  std::ranges::stable_sort(revisions, std::greater(), &Revision::number);
  revisions.resize(std::min(revisions.size(), max_revisions));
  std::ranges::reverse(revisions);
  return revisions;
}

FieldMap template_fields(const RawObject& set) {
  FieldMap all = flatten_fields(set["spec"]["template"], "spec.template");
  all.erase("spec.template.metadata.labels.pod-template-hash");
  return all;
}

// The author is whoever wrote to the Deployment shortly before its controller began the rollout.
void find_author(const ResourceView& deployment, Edit& edit) {
  const Time from = edit.stamp.time - 30s;
  const RawObject raw = deployment.raw_object();
  std::optional<Time> latest;
  for (const ManagedWrite& write : writes_between({}, raw.object())) {
    if (write.time < from || write.time > edit.stamp.time + 2s || write.time < latest ||
        !write.owns("spec.template") || is_control_plane_writer(write.manager))
      continue;
    latest = write.time;
    edit.author = write.manager;
  }
  std::set<std::string> users;
  for (const RawObject& write : deployment.writes_by_clients(from, edit.stamp.time + 1s)) {
    users.insert(write->user);
    write.cite(edit.evidence, "the change");
  }
  if (!users.empty()) edit.author = fmt::format("{}", fmt::join(users, " or "));
}

}  // namespace

std::vector<Edit> template_changes(const ResourceView& deployment) {
  const std::vector<Revision> revisions = last_revisions(deployment);
  std::vector<Edit> edits;
  for (std::size_t index = 1; index < revisions.size(); ++index) {
    const Revision& previous = revisions[index - 1];
    const Revision& revision = revisions[index];
    if (!revision.start || revision.number == previous.number) continue;
    const RawObject before = hidden_like(previous.set, revision.set);
    const RawObject after = hidden_like(revision.set, previous.set);
    Edit& edit = edits.emplace_back(Edit{
        .name = deployment.name(),
        .stamp = {*revision.start, Timing::measured},
        .fields = changes_between(before, template_fields(before), after, template_fields(after))});
    if (edit.fields.empty()) edit.summary = "it got a new revision, whose template reads the same";
    if (!revision.earlier_numbers.empty()) {
      edit.summary = fmt::format("it got the template of revisions {},{}", revision.earlier_numbers,
                                 revision.number);
    }
    find_author(deployment, edit);
    // If nobody is known to have brought the template back, name whoever first wrote it.
    if (const auto created = creation_time(revision.set); edit.author.empty() && created) {
      Edit original = edit;
      original.stamp.time = *created;
      find_author(deployment, original);
      if (!original.author.empty()) edit = std::move(original);
    }
    previous.set.cite(edit.evidence, "the template before");
    revision.set.cite(edit.evidence, "the template after");
  }
  return edits;
}

std::optional<Problem> find_alternating_templates(const ResourceView& deployment) {
  constexpr std::int64_t min_returns = 4;
  const RawObject raw = deployment.raw_object();
  if (raw->source != capture::CaptureType::dump ||
      capture::read_count(raw["metadata"]["annotations"]["deployment.kubernetes.io/revision"]) <=
          2 * min_returns)
    return std::nullopt;
  const std::vector<Revision> revisions = last_revisions(deployment);
  if (revisions.size() < 2) return std::nullopt;
  const Revision& last = revisions.back();
  const Revision& other = revisions.end()[-2];
  const auto returns_of = [](const Revision& revision) {
    std::int64_t count = 0;
    while (mentions(revision.earlier_numbers, std::to_string(revision.number - 2 * (count + 1))))
      ++count;
    return count;
  };
  const std::int64_t returns = std::min(returns_of(last), returns_of(other));
  const std::optional<Time> start = std::max(creation_time(last.set), creation_time(other.set));
  if (returns < min_returns || !start || !last.start) return std::nullopt;
  const Duration round_trip = (*last.start - *start) / returns;
  if (round_trip > 10min ||
      later_by(*last.start, 2 * round_trip + 2min) < deployment.cluster().now.known() ||
      find_write_conflict(deployment))
    return std::nullopt;
  std::vector<std::string> managers;
  for (const ManagedWrite& write : writes_between({}, raw.object())) {
    if (write.owns("spec.template")) managers.push_back(write.manager);
  }
  Problem problem{
      .reason = write_conflict_reason,
      .message =
          fmt::format("Its pod template has gone back and forth between two versions {} times, "
                      "so writers seem to undo each other's change.",
                      returns),
      .since = start,
      .is_root_cause = true,
      .next = kubectl_command(deployment.name().space,
                              {"rollout", "history", "deployment/" + deployment.name().name}),
      .blames_last_change = false};
  if (!managers.empty())
    problem.remarks.push_back(
        fmt::format("The template is written by {}.", fmt::join(managers, " and ")));
  return problem;
}

std::vector<Time> rollout_times(const ResourceView& owner) {
  std::vector<Time> times;
  for (const Revision& revision : last_revisions(owner)) {
    if (revision.start) times.push_back(*revision.start);
  }
  return times;
}

}  // namespace recount::workload
