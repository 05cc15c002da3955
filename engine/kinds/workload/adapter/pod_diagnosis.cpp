// The rules of `recount why` for a Pod.
#include <algorithm>

#include <fmt/core.h>

#include "engine/capture/kube/object.hpp"
#include "engine/incident/query/links.hpp"
#include "engine/kinds/workload/adapter/diagnosis.hpp"
#include "engine/kinds/workload/adapter/owned_pods.hpp"

namespace recount::workload {
namespace {

using namespace std::chrono_literals;
using namespace incident;
using capture::Json;

bool is_sidecar_of(Json pod, Json status) {
  return std::ranges::any_of(pod["spec"]["initContainers"].items(), [&](Json container) {
    return container["name"].text() == status["name"].text() &&
           container["restartPolicy"].text() == "Always";
  });
}

// A sidecar comes last, because the kubelet stops it once the other containers have ended.
Json find_container_with_reason(Json pod, std::string_view reason) {
  Json sidecar;
  for (const char* list : {"initContainerStatuses", "containerStatuses"}) {
    for (const Json container : pod["status"][list].items()) {
      const Json state = container["state"];
      if (reason.empty() || (state["waiting"]["reason"].text() != reason &&
                             state["terminated"]["reason"].text() != reason))
        continue;
      if (!is_sidecar_of(pod, container)) return container;
      sidecar = container;
    }
  }
  return sidecar;
}

// A Pod may start as slowly as its healthy siblings did, but not beyond its owner's deadline.
Duration start_grace_period(const ResourceView& pod, const Problem& problem) {
  if (Problem{.since = problem.since, .grace_period = startup_grace_period}.is_within_grace_period(
          pod.cluster().now.known()))
    return startup_grace_period;
  const ResourceView owner = topmost_owner(pod);
  const std::chrono::seconds deadline(
      capture::read_count(owner.raw_object()["spec"]["progressDeadlineSeconds"], 7200));
  return std::max(startup_grace_period, std::min<Duration>(slowest_start(owner) * 3 / 2, deadline));
}

// For a Pod whose containers all run. Its readiness probe is failing, or has not passed yet.
void explain_unready(const ResourceView& pod, const RawObject& raw, Problem& problem,
                     Diagnosis& diagnosis) {
  std::optional<Time> started;
  for (const Json container : raw["status"]["containerStatuses"].items())
    started = std::max(started, container["state"]["running"]["startedAt"].time());
  suspect_template(pod,
                   {".readinessProbe", ".startupProbe", ".readinessGates", ".ports", ".args",
                    ".command", ".env"},
                   problem);
  suspect_configuration(pod, problem);
  if (const RawObject event = recent_warning(pod); event["reason"].text() == "Unhealthy")
    add_event_to_message(event, problem);
  const bool was_ready = started && problem.since > later_by(*started, 2s);
  if (!was_ready) return;
  problem.remarks.emplace_back("It was ready before, and has not restarted since.");
  problem.grace_period = 1min;
  problem.last_success = creation_time(raw);
  problem.blames_last_change = false;
  // A Pod whose own Node is down needs no other explanation.
  if (diagnosis.uses.empty()) follow_coinciding_outage(pod, problem, diagnosis);
}

void explain_slow_start(const ResourceView& pod, const RawObject& raw, Problem& problem,
                        Diagnosis& diagnosis) {
  problem.grace_period = start_grace_period(pod, problem);
  bool has_started = raw["status"]["phase"].text() == "Running";
  for (const Json container : raw["status"]["initContainerStatuses"].items()) {
    if (!container["state"]["running"] || container["ready"].is_true()) continue;
    has_started = true;
    const std::string name = container["name"].scalar();
    problem.message = is_sidecar_of(raw.object(), container)
                          ? "The sidecar " + name + " is running, but is not ready."
                          : "Init container " + name + " has not finished.";
    problem.next =
        kubectl_command(pod.name().space, {"logs", "pod/" + pod.name().name, "-c", name});
  }
  problem.group_key = problem.reason + problem.message;
  if (has_started) {
    explain_unready(pod, raw, problem, diagnosis);
  } else {
    apply_warning_events(pod, problem);
    // Nothing in the Pod has run yet, so a new image is not the reason.
    problem.blames_last_change = false;
    if (!blame_missing_key(pod, problem)) {
      problem.add_details = [owner = topmost_owner(pod)](Problem& detailed) {
        detailed.suspects = {{owner.name(), {".volume", ".runtimeClassName", ".securityContext"}}};
        detailed.last_success = last_working_pod(owner, detailed.since);
      };
    }
  }
  if (const Json node = raw["spec"]["nodeName"];
      node && !pod.cluster().find({.kind = "Node", .name = node.scalar()}))
    problem.remarks.push_back("It is on the Node " + node.scalar() +
                              ", which is not in the capture.");
}

void explain_gates(const RawObject& raw, Problem& problem) {
  std::string gates;
  for (const Json gate : raw["spec"]["schedulingGates"].items())
    gates += (gates.empty() ? "" : " and ") + gate["name"].scalar();
  if (!gates.empty()) problem.message = "It waits for the scheduling gate " + gates + '.';
  problem.rank = Rank::delay;
  problem.grace_period = 10min;
}

// The Pod still runs with its old resources, so this only holds up a change.
Problem resize_problem(const ResourceView& pod, const Status& derived, const RawObject& raw) {
  const bool is_hopeless = derived.reason == "ResizeInfeasible" || derived.reason == "ResizeError";
  const Json condition =
      capture::first_present({capture::condition_entry(raw.object(), "PodResizePending"),
                              capture::condition_entry(raw.object(), "PodResizeInProgress")});
  return {.reason = derived.reason,
          .message = "Its resources have not been changed in place. " + derived.message,
          .since = condition["lastTransitionTime"].time(),
          .grace_period = is_hopeless ? 0min : 10min,
          .impact = Impact::stalled,
          .suspects = {{pod.name(), {".resources"}}}};
}

// Adds the Pod's Node if it can be the reason, and the claims that the Pod waits for.
void add_pod_dependencies(const ResourceView& pod, const RawObject& raw, Diagnosis& diagnosis) {
  const bool is_evicted = raw["status"]["reason"].text() == "Evicted";
  const bool is_pending = raw["status"]["phase"].text() == "Pending";
  for (const Link& link : links_from(pod)) {
    if (!link.resource) continue;
    if (link.meaning == Meaning::runs_on) {
      const Status& node = link.resource->reported();
      const bool is_down = node.condition("Ready") != nullptr && !node.is_true("Ready");
      if (is_evicted || (raw["status"]["phase"].text() != "Failed" &&
                         (is_down || node.is_true("NetworkUnavailable"))))
        diagnosis.uses.push_back(*link.resource);
    } else if (is_pending && is_of_kind(link.target, "/PersistentVolumeClaim")) {
      diagnosis.depends_on.push_back(*link.resource);
    }
  }
}

bool has_been_replaced(const ResourceView& pod) {
  return std::ranges::any_of(pod.parents(), [](const ResourceView& owner) {
    return owner.derived().health == Health::current || has_later_success(owner);
  });
}

// Whether an audit log leaves it open what the Pod's owner made of its failure.
bool is_owner_unknown(const ResourceView& pod, const RawObject& raw) {
  const std::vector<ResourceView> owners = pod.parents();
  return raw->source == capture::CaptureType::audit && capture::controller_of(raw.object()) &&
         (owners.empty() || owners.front().may_be_stale());
}

// A Job is meant to try again, so its first failures are work under way.
void allow_retries(const ResourceView& pod, Problem& problem) {
  constexpr std::int64_t tolerated_failures = 2;
  for (const ResourceView& job : pod.parents()) {
    if (!is_of_kind(job.name(), "batch/Job")) continue;
    if (will_run_again(job)) problem.rank = Rank::fault;
    if (job.derived().health != Health::in_progress) continue;
    const bool is_failing =
        capture::read_count(job.raw_object()["status"]["failed"]) > tolerated_failures;
    problem.rank = Rank::fault;
    problem.grace_period = is_failing ? Duration::zero() : never_late;
  }
}

// Names the other Pods that hold a claim which only one Pod or one Node can have.
void add_claim_holders(const ResourceView& pod, const Diagnosis& diagnosis, Problem& problem) {
  if (problem.message.find("ReadWriteOncePod") == std::string::npos &&
      problem.message.find("Multi-Attach") == std::string::npos)
    return;
  problem.blames_last_change = true;
  for (const ResourceView& claim : diagnosis.depends_on) {
    for (const ResourceView& holder : linked_to(claim, "/Pod")) {
      if (holder.name() != pod.name() && holder.raw_object()["status"]["phase"].text() == "Running")
        problem.remarks.push_back(kind_and_name(holder.name()) + " holds " +
                                  kind_and_name(claim.name()) + '.');
    }
  }
}

void explain_pod(const ResourceView& pod, const RawObject& raw, const Condition* ready,
                 Problem& problem, Diagnosis& diagnosis) {
  const bool is_starting = problem.reason.empty() || problem.reason == "ContainerCreating" ||
                           problem.reason == "PodInitializing";
  if (const Json restarting = find_restarting_container(pod, raw.object())) {
    problem.reason = "CrashLoopBackOff";
    explain_container_failure(pod, restarting, problem);
  } else if (is_starting && problem.rank != Rank::past_failure) {
    if (problem.message.empty() && ready != nullptr) problem.message = ready->message;
    explain_slow_start(pod, raw, problem, diagnosis);
  } else if (problem.reason == "SchedulingGated") {
    explain_gates(raw, problem);
  } else if (problem.reason == "Unschedulable") {
    explain_unschedulable(pod, problem, diagnosis);
  } else if (const Json container = find_container_with_reason(raw.object(), problem.reason)) {
    explain_container_failure(pod, container, problem);
  } else {
    problem.blames_last_change = problem.reason != "Evicted";
  }
}

}  // namespace

void diagnose_pod(const ResourceView& pod, Diagnosis& diagnosis) {
  const Status derived = pod.derived();
  const bool has_ended = derived.is_in("Failed");
  if (derived.is_in("Succeeded") && derived.health == Health::current) return;
  if (has_ended && derived.health != Health::terminating && has_been_replaced(pod)) return;
  if (derived.health == Health::unknown) return diagnosis.cannot_judge(derived.message);
  const bool is_resizing = derived.reason.starts_with("Resize");
  if (derived.health == Health::current && !is_resizing &&
      pod.digest().restarts < min_restarts_of_loop)
    return;
  const RawObject raw = pod.raw_object();
  if (is_resizing) return diagnosis.problems.push_back(resize_problem(pod, derived, raw));
  if (derived.health == Health::current && !find_restarting_container(pod, raw.object())) return;
  if (has_ended && is_owner_unknown(pod, raw)) {
    return diagnosis.cannot_judge(
        "it failed, and the audit log does not show whether a later Pod did better");
  }
  add_pod_dependencies(pod, raw, diagnosis);
  if (derived.health == Health::terminating)
    return diagnosis.problems.push_back(slow_deletion_problem(pod, 2min));

  const Condition* ready = derived.condition("Ready");
  Problem problem{
      .reason = derived.reason,
      .message = derived.message,
      .since = ready && ready->last_transition ? ready->last_transition : creation_time(raw),
      .rank = has_ended ? Rank::past_failure : Rank::fault};
  diagnosis.is_final =
      has_ended || problem.reason == "Unschedulable" || problem.reason == "SchedulingGated";
  explain_pod(pod, raw, ready, problem, diagnosis);
  add_claim_holders(pod, diagnosis, problem);
  if (has_ended) allow_retries(pod, problem);
  // The patches of a Pod that the log never shows whole may not give its phase.
  if (problem.reason.empty())
    problem.reason = derived.is_in("Running") || raw->content == capture::Content::fragment
                         ? "NotReady"
                         : derived.states.front();
  diagnosis.problems.push_back(std::move(problem));
}

}  // namespace recount::workload
