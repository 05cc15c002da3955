// The rules of `recount why` for Cluster API. They explain why the rollout of a control plane is
// not progressing, down to the Machine that it is waiting for.
#include <algorithm>

#include <fmt/format.h>

#include <recount/kinds/control_plane.hpp>

#include "engine/capture/kube/newest_time.hpp"
#include "engine/incident/query/links.hpp"
#include "engine/kinds/control_plane/adapter/analysis.hpp"

namespace recount::control_plane {
namespace {

using namespace std::chrono_literals;
using namespace incident;

// Returns how long a Machine may take before it is a problem. The time of a dump is only the newest
// timestamp in it, which is often the moment when the wait began. A grace period would then never
// be over, so a dump gets none.
Duration machine_grace_period(const ClusterView& cluster) {
  const bool has_reliable_time =
      cluster.now.timing == Timing::measured ||
      cluster.archive().inventory().has_change_stream("cluster.x-k8s.io", "Machine");
  return has_reliable_time ? 15min : 0min;
}

// Returns the condition that best explains a problem, or null. Ready only summarizes the other
// conditions, so they are preferred to it. False is preferred to Unknown.
const Condition* worst_condition(const ClusterMachine::Data& data) {
  const Condition* worst = nullptr;
  for (const auto* list : {&data.conditions, &data.v1beta2_conditions}) {
    if (!*list) continue;
    for (const Condition& condition : **list) {
      const std::string& type = condition.type;
      const bool should_be_true =
          type.ends_with("Ready") || type.ends_with("Healthy") || type.ends_with("Succeeded");
      if (!should_be_true || condition.status == Truth::yes) continue;
      const auto rank = [](const Condition& candidate) {
        return std::pair(candidate.type == "Ready", candidate.status == Truth::unknown);
      };
      if (worst == nullptr || rank(condition) < rank(*worst)) worst = &condition;
    }
  }
  return worst;
}

// In v1beta2, the Deleting condition says what a deletion waits for, such as a drain.
void explain_deletion(const ClusterMachine::Data& data, Problem& problem) {
  const Condition* deleting =
      data.v1beta2_conditions ? find_condition(*data.v1beta2_conditions, "Deleting") : nullptr;
  if (deleting != nullptr && deleting->status == Truth::yes && !deleting->message.empty())
    problem.remarks.insert(problem.remarks.begin(),
                           fmt::format("{}: {}", deleting->reason, deleting->message));
}

// Adds the Machine's providers' objects, its Node, and the control plane that a new worker waits
// for.
void add_machine_dependencies(const ResourceView& machine, Diagnosis& diagnosis) {
  diagnosis.depends_on = machine.children();
  for (const Link& link : links_from(machine)) {
    if (link.resource)
      (link.meaning == Meaning::manages ? diagnosis.depends_on : diagnosis.uses)
          .push_back(*link.resource);
  }
}

void diagnose_machine(const ResourceView& machine, Diagnosis& diagnosis) {
  const ClusterMachine::Data& data = *machine.data<ClusterMachine>();
  const Duration grace_period = machine_grace_period(machine.cluster());
  const Condition* worst = worst_condition(data);
  const std::string message =
      worst == nullptr ? ""
                       : fmt::format("{} is {}{}{}", worst->type, name_of(worst->status),
                                     worst->message.empty() ? "." : ": ", worst->message);
  Problem problem =
      worst != nullptr ? problem_from_condition(*worst) : Problem{.since = data.created};
  problem.message = message;
  problem.grace_period = grace_period;
  if (data.deleting) {
    problem = slow_deletion_problem(machine, grace_period);
    problem.rank = Rank::fault;
    explain_deletion(data, problem);
  } else if (data.failure || data.phase == ClusterMachine::Phase::failed) {
    problem.grace_period = {};
    if (data.failure) problem.message = *data.failure;
  } else if (worst == nullptr && machine.derived().health == Health::current) {
    return;
  } else if (data.phase == ClusterMachine::Phase::running && data.created && problem.since &&
             *problem.since > *data.created + 15min) {
    problem.grace_period = {};  // the problem began after startup, so it gets no grace period
  }
  if (problem.reason.empty()) problem.reason = name_of(data.phase);
  // A Machine that never ran, or that is on its way out, only holds up a change.
  const bool should_serve = !data.deleting && data.phase >= ClusterMachine::Phase::running;
  problem.impact = should_serve ? Impact::degraded : Impact::stalled;
  for (const ResourceView& parent : machine.parents()) {
    const ControlPlane::Data* control_plane = parent.data<ControlPlane>();
    if (control_plane == nullptr) continue;
    const Step step = next_step(*control_plane);
    for (const std::string& wait : step.waits_for) {
      if (wait.starts_with(machine.name().name + ' '))
        problem.remarks.push_back(
            fmt::format("The next step ({}) waits for {}.", to_string(step), wait));
    }
  }
  add_machine_dependencies(machine, diagnosis);
  // A provider's objects are not ready either while a Machine starts.
  if (problem.is_within_grace_period(machine.cluster().now.known())) diagnosis.depends_on.clear();
  diagnosis.problems.push_back(std::move(problem));
}

// Kubeadm's ready count is of Nodes, and only its report has that.
void set_control_plane_impact(const ResourceView& control_plane, const Status& derived,
                              Problem& problem) {
  const std::optional<Replicas> ready = derived.count("readyReplicas")
                                            ? derived.count("readyReplicas")
                                            : control_plane.reported().count("readyReplicas");
  if (!control_plane.data<ControlPlane>()->initialized) {
    problem.impact = Impact::stalled;
    problem.impact_text = "the control plane has not been initialized";
  } else if (derived.reason == "NotAvailable") {
    problem.impact = Impact::outage;
    problem.impact_text = "the control plane is not available";
  } else if (ready && derived.desired) {
    problem.impact = ready < derived.desired ? Impact::degraded : Impact::stalled;
    if (ready == 0 && derived.desired > 0) problem.impact = Impact::outage;
    problem.impact_text = fmt::format(
        "{} has {} ready and wants {}", to_string(control_plane.name()),
        *ready == 1 ? "1 Machine" : fmt::format("{} Machines", *ready), *derived.desired);
  }
}

// In v1beta2, a condition such as ScalingUp says if a missing template keeps the controller from
// its next step. Its other obstacles are Machines, which have problems of their own.
std::optional<Problem> blocked_step_problem(const ResourceView& control_plane) {
  for (const Condition& condition : control_plane.reported().conditions) {
    if (condition.status != Truth::yes || !condition.type.starts_with("Scaling") ||
        condition.message.find("does not exist") == std::string::npos)
      continue;
    Problem problem = problem_from_condition(condition);
    problem.is_root_cause = true;
    problem.suspects = {{control_plane.name(), {"spec.machineTemplate"}, true}};
    problem.blames_last_change = false;
    return problem;
  }
  return std::nullopt;
}

void diagnose_control_plane(const ResourceView& control_plane, Diagnosis& diagnosis) {
  const ControlPlane::Data& data = *control_plane.data<ControlPlane>();
  diagnose_by_health(control_plane, diagnosis);
  const Status derived = control_plane.derived();
  if (derived.health == Health::unknown) diagnosis.limits.push_back(derived.message);
  if (diagnosis.problems.empty() || data.deleting) return;
  if (std::optional<Problem> blocked = blocked_step_problem(control_plane)) {
    set_control_plane_impact(control_plane, derived, *blocked);
    diagnosis.problems = {std::move(*blocked)};
    return;
  }
  Problem& by_health = diagnosis.problems.front();
  set_control_plane_impact(control_plane, derived, by_health);
  if (const Condition* unavailable =
          condition_with_status(control_plane.reported(), "Available", Truth::no);
      unavailable != nullptr && !by_health.since)
    by_health.since = unavailable->last_transition;
  if (!derived.conditions.empty()) add_failing_conditions(control_plane.reported(), by_health);
  if (data.is_blind) diagnosis.limits.emplace_back("its Machines are not in the capture");
  const Step step = next_step(data);
  if (step.action == Step::Action::none || derived.reason == "NotAvailable") return;
  Problem problem{.reason = data.spec.paused ? "Paused" : derived.states.front(),
                  .message = fmt::format("Its next step is to {}", to_string(step)),
                  .rank = Rank::delay,
                  .grace_period = data.spec.paused ? 0min : 15min,
                  .is_root_cause = data.spec.paused};
  problem.message += step.waits_for.empty()
                         ? ", and nothing in the capture holds that back."
                         : fmt::format(", which waits for {}.", fmt::join(step.waits_for, "; "));
  if (!step.waits_for.empty() && !data.spec.paused)
    problem.grace_period = machine_grace_period(control_plane.cluster());
  // The wait is measured from the latest change to the spec or to any Machine.
  problem.since = last_field_manager(control_plane.raw_object().object(), "spec").second;
  for (const ResourceView& machine : control_plane.children())
    problem.since = std::max(problem.since, capture::newest_time(machine.raw_object().object()));
  if (!data.spec.paused && step.waits_for.empty() && control_plane.origin() != Origin::driven) {
    // A dump's time says only when the object was read, and not when it changed.
    const RawObject raw = control_plane.raw_object();
    problem.since = std::max(problem.since, raw->source == capture::CaptureType::dump
                                                ? capture::newest_time(raw.object())
                                                : raw->stamp.known());
    if (!problem.is_within_grace_period(control_plane.cluster().now.known())) {
      problem.blames_last_change = false;
      problem.next = kubectl_command("", {"get", "pods", "-A", "-l",
                                          data.provider == detail::Provider::kubeadm
                                              ? "cluster.x-k8s.io/provider=control-plane-kubeadm"
                                              : "cluster.x-k8s.io/provider=control-plane-rke2"});
      problem.remarks.emplace_back(
          "Its controller has not taken that step, so check that the controller is running, and "
          "read its log.");
    }
  }
  set_control_plane_impact(control_plane, derived, problem);
  diagnosis.problems = {std::move(problem)};
}

}  // namespace

std::vector<Diagnoser> diagnosers() {
  return {{{&ClusterMachine::definition}, diagnose_machine},
          {{&ControlPlane::definition}, diagnose_control_plane}};
}

}  // namespace recount::control_plane
