// The rule of `recount why` for a Pod that stops being ready because another application is down.
// No object records such a dependency, so only the times can suggest it.
#include <algorithm>

#include <fmt/core.h>

#include "engine/incident/query/links.hpp"
#include "engine/kinds/workload/adapter/diagnosis.hpp"

namespace recount::workload {
namespace {

using namespace incident;

// Whether the Pod has a fault of its own, and does not merely fail its readiness probe.
bool is_broken(const ResourceView& pod, const Status& status) {
  if (status.health == Health::current || status.health == Health::unknown) return false;
  const RawObject raw = pod.raw_object();
  const auto node = pod.cluster().find({.kind = "Node", .name = raw["spec"]["nodeName"].scalar()});
  return !status.is_in("Running") || !status.reason.empty() ||
         find_restarting_container(pod, raw.object()) ||
         (node && node->derived().health == Health::failed);
}

// When the last of the Service's Pods broke. Empty unless all of them are broken.
std::optional<Time> start_of_outage(const ResourceView& service) {
  std::optional<Time> start;
  for (const Link& link : links_from(service)) {
    if (link.meaning != Meaning::selects || !link.resource) continue;
    const Status status = link.resource->derived();
    if (!is_broken(*link.resource, status)) return std::nullopt;
    const Condition* ready = status.condition("Ready");
    start = std::max(start, ready != nullptr ? ready->last_transition
                                             : creation_time(link.resource->raw_object()));
  }
  return start;
}

}  // namespace

void follow_coinciding_outage(const ResourceView& pod, Problem& problem, Diagnosis& diagnosis) {
  // A readiness probe takes a few periods to fail.
  constexpr Duration longest_lag = std::chrono::seconds(90);
  for (const ResourceView& service : pod.cluster().list("/Service", pod.name().space)) {
    const std::optional<Time> outage = start_of_outage(service);
    if (!outage || !(outage <= problem.since && problem.since <= later_by(*outage, longest_lag)))
      continue;
    diagnosis.uses.push_back(service);
    problem.doubt = fmt::format(
        "{} stopped being ready just after {} lost its Pods, so it is probably a victim. No object "
        "proves that it needs that Service.",
        kind_and_name(topmost_owner(pod).name()), kind_and_name(service.name()));
  }
}

}  // namespace recount::workload
