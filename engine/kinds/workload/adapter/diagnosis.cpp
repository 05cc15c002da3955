// The rules of `recount why` for the workloads that keep a number of Pods running.
#include "engine/kinds/workload/adapter/diagnosis.hpp"

#include <algorithm>
#include <ranges>

#include <fmt/core.h>

#include <recount/kinds/deployment.hpp>
#include <recount/kinds/stateful_set.hpp>

#include "engine/capture/kube/object.hpp"
#include "engine/incident/why/changes.hpp"
#include "engine/kinds/workload/adapter/analysis.hpp"
#include "engine/kinds/workload/adapter/owned_pods.hpp"
#include "engine/kinds/workload/adapter/template_history.hpp"

namespace recount::workload {
namespace {

using namespace std::chrono_literals;
using namespace incident;

struct Availability {
  std::int64_t available = 0;
  std::optional<std::int64_t> desired;

  [[nodiscard]] bool is_short() const { return available < desired; }
  [[nodiscard]] std::string text() const {
    return fmt::format("{} of {} Pods are available", available,
                       desired ? std::to_string(*desired) : "its");
  }
};

Availability availability_of(const ResourceView& owner, const Status& derived) {
  if (derived.count("replicas"))
    return {derived.count("availableReplicas").value_or(0), derived.desired};
  // Before Kubernetes 1.22, a StatefulSet did not report availableReplicas.
  const bool reports_available = owner.machine() != &StatefulSet::definition ||
                                 owner.raw_object()["status"]["availableReplicas"];
  return {
      owner.reported().count(reports_available ? "availableReplicas" : "readyReplicas").value_or(0),
      derived.desired};
}

void set_impact(const ResourceView& owner, const Availability& pods, Problem& problem) {
  const std::string name = kind_and_name(owner.name());
  if (!pods.is_short()) {
    problem.impact = Impact::stalled;
    problem.impact_text = fmt::format("a change of {} is held up; {}", name, pods.text());
  } else {
    problem.impact = pods.available == 0 ? Impact::outage : Impact::degraded;
    problem.impact_text =
        fmt::format("{} is {}; {}", name, pods.available == 0 ? "down" : "degraded", pods.text());
  }
}

// All the workloads that one stopped controller manager leaves behind are one cause.
Problem idle_controller_problem(const std::string& message, std::optional<Time> since) {
  return {.reason = "ControllerNotResponding",
          .message = message,
          .since = since,
          .grace_period = 2min,
          .group_key = "kube-controller-manager",
          .remarks = {"Its controller, which is a part of kube-controller-manager, has stopped or "
                      "is far behind, so its status is stale."},
          .next = kubectl_command("kube-system",
                                  {"get", "lease/kube-controller-manager", "-o", "yaml"}),
          .is_shared = true,
          .blames_last_change = false};
}

std::optional<Problem> unobserved_generation_problem(const ResourceView& owner) {
  const RawObject raw = owner.raw_object();
  const std::optional<Generation> generation = capture::generation_of(raw.object());
  const std::optional<Generation> observed = raw["status"]["observedGeneration"].integer();
  if (!generation || observed >= generation) return std::nullopt;
  // The capture may have left out the status. Children, or an audit log that has no status of this
  // kind at all, suggest that it has.
  if (!observed) {
    const auto has_report = [](const ResourceView& other) {
      return bool(other.reported().generation);
    };
    if (!owner.children().empty() ||
        (raw->source == capture::CaptureType::audit &&
         std::ranges::none_of(owner.cluster().list(owner.name().group + '/' + owner.name().kind),
                              has_report)))
      return std::nullopt;
  }
  return idle_controller_problem(
      fmt::format("The generation {} of {} has not been observed{}.", *generation,
                  kind_and_name(owner.name()),
                  observed ? fmt::format("; its status describes {}", *observed) : ""),
      std::nullopt);
}

// The last removal of one of the set's Pods, if a stream would also show the set's answer to it.
RawObject last_loss_of_pod(const ResourceView& set) {
  const ClusterView& cluster = set.cluster();
  RawObject last;
  if (!cluster.archive().inventory().has_change_stream(set.name().group, set.name().kind) ||
      !cluster.has_no_gap(set.name()))
    return last;
  const Name first{"", "Pod", set.name().space, set.name().name + '-'};
  const std::vector<Name>& pods = cluster.archive().names_in({"", "Pod", first.space});
  for (auto pod = std::ranges::lower_bound(pods, first);
       pod != pods.end() && pod->name.starts_with(first.name); ++pod) {
    RawObject removal = removal_of(cluster, *pod);
    if (removal->source != capture::CaptureType::dump &&
        removal->stamp.known() > last->stamp.known())
      last = std::move(removal);
  }
  return last;
}

// Handles a set that reports more Pods than the capture has. Returns false for any other set.
bool diagnose_stale_count(const ResourceView& set, const Status& derived, Diagnosis& diagnosis) {
  const std::optional<std::int64_t> reported = set.reported().count("replicas");
  const std::optional<std::int64_t> present = derived.count("replicas");
  if (!reported || !present || reported <= present || present >= derived.desired ||
      set.may_be_stale())
    return false;
  const RawObject loss = last_loss_of_pod(set);
  if (!loss) {
    diagnosis.cannot_judge("it reports more Pods than the capture has");
    return true;
  }
  Problem problem =
      idle_controller_problem(fmt::format("{} reports {} Pods but has {}, and creates no new ones.",
                                          kind_and_name(set.name()), *reported, *present),
                              loss->stamp.known());
  loss.cite(problem.evidence, "the loss of a Pod");
  set_impact(topmost_owner(set), availability_of(set, derived), problem);
  diagnosis.problems.push_back(std::move(problem));
  return true;
}

// Only an audit log shows that the API server refused a request. For a watch or a dump, this falls
// back on the reported ReplicaFailure condition, and for a StatefulSet on its Events.
std::optional<Problem> replica_failure_problem(const ResourceView& owner, const Status& derived) {
  const Condition* failure = condition_with_status(derived, "ReplicaFailure", Truth::yes);
  if (failure == nullptr && !owner.raw_object()->has_outdated_status())
    failure = condition_with_status(owner.reported(), "ReplicaFailure", Truth::yes);
  if (failure == nullptr) {
    const bool lacks_pods =
        derived.count("replicas").value_or(owner.reported().count("replicas").value_or(0)) <
        derived.desired;
    return lacks_pods && owner.machine() == &StatefulSet::definition ? find_refusal(owner)
                                                                     : std::nullopt;
  }
  Problem problem = problem_from_condition(*failure);
  const ObjectArchive& archive = owner.cluster().archive();
  for (const auto& entry :
       archive.observations_of(owner.name(), owner.cluster().last_record()) | std::views::reverse) {
    if (entry.form != capture::Form::refused_create) continue;
    archive.open(entry).cite(problem.evidence, "the API server's last refusal");
    break;
  }
  return problem;
}

// The problem of an owner that lacks available Pods. Normally a Pod's problem or the progress
// deadline is what shows that the owner is stuck. Failing that, it is late once nothing has
// happened for a while.
Problem unavailable_pods_problem(const ResourceView& owner, const Status& derived,
                                 Diagnosis& diagnosis) {
  if (!derived.count("replicas")) {
    diagnosis.limits.emplace_back(owner.children().empty()
                                      ? "its Pods are not in the capture"
                                      : "the capture does not show the state of all its Pods");
  }
  const Availability pods = availability_of(owner, derived);
  Problem problem{.reason = derived.states.front(),
                  .message = pods.text() + '.',
                  .rank = Rank::symptom,
                  .grace_period = never_late};
  const bool is_part = owner.machine() == &ReplicaSet::definition && !owner.parents().empty();
  const auto is_unknown = [](const ResourceView& pod) { return pod.may_be_stale(); };
  const bool has_evidence = derived.count("replicas") || owner.reported().generation;
  if (is_part || !has_evidence || !pods.is_short() ||
      std::ranges::any_of(pods_below(owner), is_unknown))
    return problem;
  problem.since = last_activity(owner);
  problem.grace_period =
      10min +
      std::chrono::seconds(capture::read_count(owner.raw_object()["spec"]["minReadySeconds"]));
  return problem;
}

// Whether the owner reports all its Pods as ready while the capture has lost track of some Pods.
// The derived counts include those Pods, so they cannot be trusted.
bool counts_stale_pods(const ResourceView& owner, const Status& derived) {
  const auto is_or_owns_stale_pod = [](const ResourceView& child) {
    return child.may_be_stale() ||
           std::ranges::any_of(child.children(), &ResourceView::may_be_stale);
  };
  const Status& reported = owner.reported();
  return derived.desired && reported.count("replicas") == derived.desired &&
         reported.count("readyReplicas") == derived.desired &&
         std::ranges::any_of(owner.children(), is_or_owns_stale_pod);
}

// The part of the diagnosis that all owners share. Returns the derived status if the owner needs
// further diagnosis, and nullopt otherwise.
std::optional<Status> diagnose_owner_basics(const ResourceView& owner, Diagnosis& diagnosis) {
  Status derived = owner.derived();
  diagnosis.depends_on = owner.children();
  if (derived.health == Health::terminating)
    diagnosis.problems.push_back(slow_deletion_problem(owner, startup_grace_period));
  if (derived.health == Health::unknown) diagnosis.cannot_judge(derived.message);
  if (derived.health == Health::terminating || derived.health == Health::current ||
      derived.health == Health::unknown || counts_stale_pods(owner, derived))
    return std::nullopt;
  return derived;
}

// Diagnoses a ReplicaSet or a StatefulSet.
void diagnose_pod_owner(const ResourceView& set, Diagnosis& diagnosis) {
  const std::optional<Status> derived = diagnose_owner_basics(set, diagnosis);
  if (!derived) return;
  std::optional<Problem> problem = replica_failure_problem(set, *derived);
  if (problem) {
    blame_refuser(set, *problem);
    diagnosis.is_final = true;
  } else if (diagnose_stale_count(set, *derived, diagnosis)) {
    return;
  } else {
    problem = unobserved_generation_problem(set);
  }
  if (!problem) problem = unavailable_pods_problem(set, *derived, diagnosis);
  if (set.machine() != &ReplicaSet::definition || set.parents().empty())
    set_impact(set, availability_of(set, *derived), *problem);
  diagnosis.problems.push_back(std::move(*problem));
}

Problem deployment_problem(const ResourceView& deployment, const Status& derived,
                           Diagnosis& diagnosis) {
  Problem waiting = unavailable_pods_problem(deployment, derived, diagnosis);
  if (std::optional<Problem> refusal = replica_failure_problem(deployment, derived)) {
    if (diagnosis.depends_on.empty()) blame_refuser(deployment, *refusal);
    return *refusal;
  }
  if (const std::optional<Problem> unobserved = unobserved_generation_problem(deployment);
      unobserved && !derived.is_in("Paused"))
    return *unobserved;
  if (const Condition* stall = condition_with_status(derived, "Progressing", Truth::no))
    return problem_from_condition(*stall);
  if (derived.is_in("Paused")) {
    const Condition* progress = derived.condition("Progressing");
    return {.reason = "DeploymentPaused",
            .message = "Its rollout is paused. " + waiting.message,
            .since = progress != nullptr ? progress->last_transition : std::nullopt,
            .rank = Rank::delay,
            .is_root_cause = true,
            .suspects = {{deployment.name(), {"spec.paused"}}},
            .blames_last_change = false};
  }
  if (const auto* outage = condition_with_status(deployment.reported(), "Available", Truth::no)) {
    waiting.since = outage->last_transition;
    waiting.grace_period = 10min;
  }
  return waiting;
}

void diagnose_deployment(const ResourceView& deployment, Diagnosis& diagnosis) {
  // The controller reports this in the status, which the log may leave out.
  if (const RawObject refusal = deployment.observed_since_version(capture::Form::refused_create);
      refusal && deployment.raw_object()->has_outdated_status()) {
    diagnosis.is_final = true;
    Problem& problem =
        diagnosis.problems.emplace_back(Problem{.reason = "ReplicaSetCreateError",
                                                .message = refusal["message"].scalar(),
                                                .since = refusal->stamp.known()});
    blame_refuser(deployment, problem);
    return refusal.cite(problem.evidence, "the API server's refusal");
  }
  if (const std::optional<Status> derived = diagnose_owner_basics(deployment, diagnosis)) {
    Problem problem = deployment_problem(deployment, *derived, diagnosis);
    if (problem.reason == "ReplicaSetCreateError") blame_refuser(deployment, problem);
    set_impact(deployment, availability_of(deployment, *derived), problem);
    diagnosis.problems.push_back(std::move(problem));
  }
  if (std::optional<Problem> conflict = find_alternating_templates(deployment))
    diagnosis.problems.push_back(std::move(*conflict));
}

void diagnose_daemon_set(const ResourceView& set, Diagnosis& diagnosis) {
  const Status derived = set.derived();
  if (derived.health != Health::in_progress) return diagnose_by_health(set, diagnosis);
  diagnosis.depends_on = set.children();
  const RawObject raw = set.raw_object();
  const auto count = [&](const char* name) { return capture::read_count(raw["status"][name]); };
  const Availability pods{count("numberAvailable"), count("desiredNumberScheduled")};
  std::optional<Problem> problem = count("currentNumberScheduled") < pods.desired ||
                                           count("observedGeneration") == 0 ||
                                           count("updatedNumberScheduled") < pods.desired
                                       ? find_refusal(set)
                                       : std::nullopt;
  if (problem) blame_refuser(set, *problem);
  if (!problem) problem = unobserved_generation_problem(set);
  if (!problem) {
    problem = {.reason = derived.reason,
               .message = derived.message,
               .since = last_activity(set),
               .rank = Rank::symptom,
               .grace_period = pods.is_short() ? Duration(10min) : never_late};
  }
  set_impact(set, pods, *problem);
  diagnosis.problems.push_back(std::move(*problem));
}

}  // namespace

std::vector<Diagnoser> diagnosers() {
  return {{{&Pod::definition}, diagnose_pod},
          {{&ReplicaSet::definition}, diagnose_pod_owner},
          {{&StatefulSet::definition}, diagnose_pod_owner},
          {{&Deployment::definition}, diagnose_deployment, template_changes},
          {{.kind = "apps/DaemonSet"}, diagnose_daemon_set},
          {{.kind = "batch/Job"}, diagnose_job},
          {{.kind = "batch/CronJob"}, diagnose_cron_job}};
}

}  // namespace recount::workload
