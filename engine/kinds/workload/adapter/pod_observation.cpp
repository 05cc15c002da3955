#include "engine/kinds/workload/adapter/pod_observation.hpp"

#include <algorithm>

#include <recount/kinds/pod.hpp>

#include "engine/capture/kube/object.hpp"
#include "engine/kinds/workload/adapter/pod_obstacles.hpp"
#include "engine/kinds/workload/machine/unknown_count.hpp"

namespace recount::workload {
namespace {

using capture::condition_entry;
using capture::Json;

Pod::Phase read_phase(Json pod) {
  return from_name<Pod::Phase>(pod["status"]["phase"].text()).value_or(Pod::Phase::unknown);
}

// A finished Pod stays finished, and no kubelet writes to a Pod that the scheduler cannot place.
bool is_status_final(Json pod) {
  return Pod::Summary{.phase = read_phase(pod)}.is_terminal() ||
         !pod["spec"]["schedulingGates"].items().empty() ||
         (!pod["spec"]["nodeName"] &&
          condition_entry(pod, "PodScheduled")["status"].text() == "False");
}

// A patch leaves out the fields that it does not change, so the log may never give the phase. The
// kubelet reports Running whenever all the containers are.
bool has_started(Json pod) {
  const std::vector<Json> containers = pod["status"]["containerStatuses"].items();
  return (!pod["status"]["phase"] || read_phase(pod) == Pod::Phase::pending) &&
         !containers.empty() && std::ranges::all_of(containers, [](Json container) {
           return bool(container["state"]["running"]);
         });
}

Condition unknown_readiness(std::string message) {
  return {.type = "Ready",
          .status = Truth::unknown,
          .reason = std::string(reason_not_logged),
          .message = std::move(message)};
}

}  // namespace

capture::EncodedEvent observe_pod(const capture::ObservedObject& observed) {
  const Json ready = condition_entry(observed.object, "Ready");
  Pod::Observed pod{
      .phase = read_phase(observed.object),
      .ready = ready ? std::optional(capture::read_condition("Ready", ready)) : std::nullopt,
      .deleting = capture::is_deleting(observed.object),
      .labels = read_labels(observed.object["metadata"]["labels"]),
      .obstacles = read_obstacles(observed.object)};
  if (observed.observation.content >= capture::Content::patched && has_started(observed.object))
    pod.phase = Pod::Phase::running;
  if (observed.observation.has_outdated_status() && !is_status_final(observed.object)) {
    pod.phase = Pod::Phase::unknown;
    pod.ready = unknown_readiness(
        "the audit log does not show what its kubelet reports, so its readiness is unknown");
    pod.obstacles.clear();
  } else if (observed.observation.content == capture::Content::fragment && !ready["status"]) {
    pod.ready = unknown_readiness(
        "the audit log has only patches of it, and none shows whether it is ready");
  }
  return capture::event_for<Pod>(pod);
}

bool pod_has_grace_period(Json pod) {
  return pod["spec"]["nodeName"] && !Pod::Summary{.phase = read_phase(pod)}.is_terminal() &&
         pod["spec"]["terminationGracePeriodSeconds"].integer() != 0;
}

Labels read_labels(Json labels) {
  Labels::Map result;
  for (const auto& [key, value] : labels.members()) result.emplace(key, value.scalar());
  return Labels(result);
}

}  // namespace recount::workload
