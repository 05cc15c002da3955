// The rules of `recount why` for a HorizontalPodAutoscaler.
#include <algorithm>

#include <fmt/core.h>

#include "engine/capture/kube/newest_time.hpp"
#include "engine/capture/kube/object.hpp"
#include "engine/incident/diff/writers.hpp"
#include "engine/incident/query/kube_event.hpp"
#include "engine/incident/query/links.hpp"
#include "engine/incident/why/write_conflict.hpp"
#include "engine/kinds/observed/adapter/diagnosers.hpp"

namespace recount::observed {
namespace {

using namespace std::chrono_literals;
using namespace incident;

// An autoscaler that keeps setting the same size, and never another one, is being undone.
RawObject repeated_rescale(const ResourceView& autoscaler) {
  const ClusterView& cluster = autoscaler.cluster();
  std::vector<ObjectArchive::Event> rescales =
      cluster.archive().events_of(autoscaler.name(), autoscaler.uid(), cluster.last_record());
  std::erase_if(rescales, [&](const ObjectArchive::Event& event) {
    return cluster.archive().open(event.entry)["reason"].text() != "SuccessfulRescale";
  });
  if (rescales.empty()) return {};
  const RawObject last = cluster.archive().open(rescales.back().entry);
  const std::optional<Time> start = capture::event_first_time(last.object());
  const std::optional<Time> end = capture::event_last_time(last.object());
  const std::int64_t count = capture::read_count(last["count"]);
  if (!start || !end || count < 3 ||
      later_by(*end, 2 * (*end - *start) / count + 5min) < cluster.now.known())
    return {};
  const bool has_other_size = rescales.size() > 1 && rescales.end()[-2].last_time > start;
  return has_other_size ? RawObject() : last;
}

// A dump does not show the writes of a conflict, but the autoscaler's Events count them.
std::optional<Problem> undone_rescale_problem(const ResourceView& autoscaler,
                                              const ResourceView& target) {
  const RawObject event = repeated_rescale(autoscaler);
  if (!event || find_write_conflict(target)) return std::nullopt;
  const RawObject raw = target.raw_object();
  std::string other = "another writer";
  for (const ManagedWrite& write : writes_between({}, raw.object())) {
    if (write.owns("spec.replicas") && !is_control_plane_writer(write.manager))
      other = write.manager;
  }
  return Problem{
      .reason = write_conflict_reason,
      .message =
          fmt::format("The autoscaler and {} undo each other's change of spec.replicas in {}. {}",
                      other, kind_and_name(target.name()), describe_event(event.object())),
      .since = capture::event_first_time(event.object()),
      .is_root_cause = true,
      .next = kubectl_command(target.name().space,
                              {"get", kubectl_kind(target.name()) + '/' + target.name().name, "-o",
                               "yaml", "--show-managed-fields"}),
      .suspects = {{autoscaler.name(), {"^spec"}, true}},
      .blames_last_change = false};
}

void explain_missing_metrics(const ResourceView& autoscaler, const Link& link, Problem& problem,
                             Diagnosis& diagnosis) {
  problem.impact = Impact::stalled;
  problem.impact_text = kind_and_name(link.target) + " is not scaled with its load";
  if (!problem.reason.ends_with("Metric")) return;
  problem.blames_last_change = false;
  problem.suspects = {{autoscaler.name(), {"spec.metrics"}, true}};
  if (problem.message.find("missing request for") != std::string::npos)
    return problem.suspects.push_back({link.target, {".resources.requests"}});
  for (const ResourceView& api : autoscaler.cluster().list("apiregistration.k8s.io/APIService")) {
    if (api.name().name.ends_with("metrics.k8s.io")) diagnosis.uses.push_back(api);
  }
  // Pods that are not ready have no metrics.
  if (link.resource && link.resource->derived().health != Health::current)
    diagnosis.uses.push_back(*link.resource);
}

}  // namespace

void diagnose_autoscaler(const ResourceView& autoscaler, Diagnosis& diagnosis) {
  diagnose_by_health(autoscaler, diagnosis);
  for (const Link& link : links_from(autoscaler)) {
    if (link.meaning != Meaning::scales) continue;
    for (Problem& problem : diagnosis.problems)
      explain_missing_metrics(autoscaler, link, problem, diagnosis);
    if (auto conflict =
            link.resource ? undone_rescale_problem(autoscaler, *link.resource) : std::nullopt)
      diagnosis.problems.push_back(std::move(*conflict));
  }
}

}  // namespace recount::observed
