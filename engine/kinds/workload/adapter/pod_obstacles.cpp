#include "engine/kinds/workload/adapter/pod_obstacles.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "engine/capture/kube/object.hpp"

namespace recount::workload {
namespace {

using capture::Json;

void add_obstacle(std::vector<Pod::Obstacle>& obstacles, Json cause) {
  if (cause["reason"]) obstacles.emplace_back(cause["reason"].scalar(), cause["message"].scalar());
}

void add_scheduling_obstacle(std::vector<Pod::Obstacle>& obstacles, Json pod) {
  std::vector<std::string> gates;
  for (const Json gate : pod["spec"]["schedulingGates"].items())
    gates.push_back(gate["name"].scalar());
  const Json scheduled = capture::condition_entry(pod, "PodScheduled");
  if (!gates.empty()) {
    obstacles.emplace_back("SchedulingGated",
                           fmt::format("It waits for the scheduling gate{} {}.",
                                       gates.size() == 1 ? "" : "s", fmt::join(gates, ", ")));
  } else if (capture::read_condition("", scheduled).status == Truth::no) {
    add_obstacle(obstacles, scheduled);
  }
}

void add_container_obstacle(std::vector<Pod::Obstacle>& obstacles, Json container) {
  const Json state = container["state"];
  add_obstacle(obstacles, state["waiting"]);
  if (state["terminated"]["exitCode"].integer().value_or(0) != 0)
    add_obstacle(obstacles, state["terminated"]);
}

// Whether the kubelet is done with the Pod's regular containers, and so stops its sidecars.
bool is_past_its_containers(Json pod) {
  const std::string_view phase = pod["status"]["phase"].text();
  const std::string_view policy = pod["spec"]["restartPolicy"].text();
  const std::vector<Json> containers = pod["status"]["containerStatuses"].items();
  const auto has_ended_for_good = [&](Json container) {
    const Json end = container["state"]["terminated"];
    return end && (policy == "Never" || (policy == "OnFailure" && end["exitCode"].integer() == 0));
  };
  return phase == "Failed" || phase == "Succeeded" ||
         (!containers.empty() && std::ranges::all_of(containers, has_ended_for_good));
}

// A sidecar is an init container that is restarted for as long as the Pod runs. Its exit status
// never decides the Pod's phase.
bool is_stopped_sidecar(Json pod, Json container) {
  return is_past_its_containers(pod) &&
         std::ranges::any_of(pod["spec"]["initContainers"].items(), [&](Json declared) {
           return declared["name"].text() == container["name"].text() &&
                  declared["restartPolicy"].text() == "Always";
         });
}

// Kubernetes 1.33 replaced the field `status.resize` with two conditions. Both are True if a new
// request came during an earlier resize.
void add_resize_obstacles(std::vector<Pod::Obstacle>& obstacles, Json pod) {
  const auto add = [&](const std::string& state, const std::string& message) {
    const bool is_held = state == "Infeasible" || state == "Deferred" || state == "Error";
    obstacles.emplace_back(is_held ? "Resize" + state : "ResizeInProgress", message);
  };
  for (const char* type : {"PodResizePending", "PodResizeInProgress"}) {
    const Condition resize = capture::read_condition(type, capture::condition_entry(pod, type));
    if (resize.status == Truth::yes) add(resize.reason, resize.message);
  }
  if (const std::string state = pod["status"]["resize"].scalar(); !state.empty()) add(state, "");
}

}  // namespace

std::vector<Pod::Obstacle> read_obstacles(Json pod) {
  std::vector<Pod::Obstacle> obstacles;
  add_obstacle(obstacles, pod["status"]);
  add_scheduling_obstacle(obstacles, pod);
  for (const Json container : pod["status"]["initContainerStatuses"].items()) {
    if (!is_stopped_sidecar(pod, container)) add_container_obstacle(obstacles, container);
  }
  for (const Json container : pod["status"]["containerStatuses"].items())
    add_container_obstacle(obstacles, container);
  // A Pod that is not ready has a more urgent problem than its size.
  if (capture::read_condition("", capture::condition_entry(pod, "Ready")).status == Truth::yes)
    add_resize_obstacles(obstacles, pod);
  return obstacles;
}

}  // namespace recount::workload
