#include "engine/kinds/release/adapter/operator_diagnosis.hpp"

#include <algorithm>
#include <iterator>

#include <fmt/format.h>

#include "engine/kinds/release/adapter/gate_state.hpp"
#include "engine/kinds/release/adapter/nodes.hpp"
#include "engine/kinds/release/machine/conditions.hpp"
#include "engine/kinds/release/machine/gate.hpp"
#include "engine/kinds/release/machine/operator_names.hpp"
#include "engine/kinds/release/machine/pass.hpp"

namespace recount::release {
namespace {

using namespace std::chrono_literals;
using namespace incident;

// Returns the data of the operator's ClusterVersion, or null if the capture does not show its
// release.
const Data* version_of_operator(const ResourceView& component) {
  for (const ResourceView& parent : component.parents()) {
    const Data* version = parent.data<ClusterVersion>();
    if (version != nullptr && !version->history.empty()) return version;
  }
  return nullptr;
}

// Returns the fault with which the operator's gate blocks the pass, or null.
const Fault* holding_fault(const ResourceView& component) {
  const Data* version = version_of_operator(component);
  const Fault* fault =
      version != nullptr ? gate_fault(version->pass.faults, component.name().name) : nullptr;
  return fault != nullptr && fault->blocks ? fault : nullptr;
}

// Returns Available=False or Degraded=True, whichever came first, or null if the status has
// neither.
const Condition* earliest_failure(const Status& status) {
  const Condition* outage = condition_with_status(status, "Available", Truth::no);
  const Condition* degradation = condition_with_status(status, "Degraded", Truth::yes);
  if (outage == nullptr || degradation == nullptr) return outage != nullptr ? outage : degradation;
  return outage->last_transition <= degradation->last_transition ? outage : degradation;
}

// Adds the workloads that the operator manages to its dependencies. They are found through the
// namespaces in its relatedObjects.
void add_operands(const ResourceView& component, Diagnosis& diagnosis) {
  const ClusterView& cluster = component.cluster();
  const RawObject seen = component.raw_object();
  for (const capture::Json related : seen["status"]["relatedObjects"].items()) {
    if (related["resource"].text() != "namespaces") continue;
    const std::string space = related["name"].scalar();
    for (const char* kind : {"apps/Deployment", "apps/DaemonSet", "apps/StatefulSet"})
      std::ranges::copy(cluster.list(kind, space), std::back_inserter(diagnosis.depends_on));
    // Also add the Pods that no workload owns. A static Pod's owner is its Node.
    for (const ResourceView& pod : cluster.list("/Pod", space)) {
      const std::vector<ResourceView> owners = pod.parents();
      if (owners.empty() || owners.front().name().kind == "Node")
        diagnosis.depends_on.push_back(pod);
    }
  }
  if (component.name().name != "machine-config") return;
  for (const ResourceView& pool : cluster.list(pool_kind)) {
    if (!pool.raw_object()["spec"]["paused"].is_true()) diagnosis.depends_on.push_back(pool);
  }
}

// An operator's own Pods are the first place to look, because their logs explain its conditions.
std::vector<std::string> inspect_command(const ResourceView& component) {
  const RawObject seen = component.raw_object();
  for (const capture::Json related : seen["status"]["relatedObjects"].items()) {
    if (related["resource"].text() == "namespaces" && related["name"].text().ends_with("-operator"))
      return {"oc", "-n", related["name"].scalar(), "get", "pods", "-o", "wide"};
  }
  return {"oc", "describe", "clusteroperator", component.name().name};
}

Problem failure_problem(const Status& status, const Condition& failure) {
  Problem problem = problem_from_condition(failure);
  const bool is_down = condition_with_status(status, "Available", Truth::no) != nullptr;
  problem.rank = Rank::symptom;
  problem.impact = is_down ? Impact::outage : Impact::degraded;
  problem.impact_text = is_down ? "is not available" : "is degraded";
  // An operator with a single Pod is briefly unavailable whenever that Pod is replaced.
  if (status.is_true("Progressing") && !status.is_true("Degraded")) problem.grace_period = 2min;
  return problem;
}

// A gate also holds if Available or Degraded is Unknown or absent. In an install, every operator
// starts like that.
Problem silent_operator_problem(const Data& version, const Fault& fault) {
  const bool is_installing = version.pass.mode == Mode::initializing;
  return {
      .reason = fault.reason,
      .message = fmt::format("Its gate does not pass: {}.", fault.detail),
      .since = is_installing ? std::max(fault.since, version.history.front().started) : fault.since,
      .rank = Rank::symptom,
      .grace_period = is_installing ? operator_grace_period(fault.task.name) : Duration(),
      .impact_text = "is in an unknown state"};
}

std::optional<Problem> operator_problem(const ResourceView& component, const Status& status) {
  if (const Condition* failure = earliest_failure(status)) return failure_problem(status, *failure);
  if (const Condition* progress = condition_with_status(status, "Progressing", Truth::yes)) {
    Problem problem = problem_from_condition(*progress);
    problem.rank = Rank::delay;
    problem.grace_period = operator_grace_period(component.name().name);
    problem.impact = Impact::stalled;
    problem.impact_text = "has not finished its rollout";
    return problem;
  }
  const Fault* fault = holding_fault(component);
  if (fault == nullptr || !fault->is_of_gate() || fault->reason == updating ||
      (status.is_true("Available") &&
       condition_with_status(status, "Degraded", Truth::no) != nullptr))
    return std::nullopt;
  return silent_operator_problem(*version_of_operator(component), *fault);
}

// Says what the problem means for the install or the update, if one is in progress.
void relate_to_update(const ResourceView& component, Problem& problem) {
  const Data* version = version_of_operator(component);
  if (version == nullptr || version->pass.mode == Mode::reconciling) return;
  if (holding_fault(component) != nullptr)
    problem.impact_text += ", and holds " + describe_work(*version);
  if (problem.rank == Rank::delay || has_update_reached(component)) return;
  problem.remarks.push_back(fmt::format(
      "It does not explain the wait of {}, which has not reached it.", describe_work(*version)));
  // An update restarts the API servers, which degrades other operators for a moment.
  if (problem.impact == Impact::degraded) problem.grace_period = 5min;
}

}  // namespace

Duration operator_grace_period(std::string_view operator_name) {
  return wait_limit(updating, operator_name);
}

Status effective_status(const ResourceView& resource) {
  return resource.reported().conditions.empty() ? resource.derived() : resource.reported();
}

bool has_update_reached(const Data& version, const std::string& operator_name) {
  if (version.pass.mode != Mode::updating || !version.operators.contains(operator_name))
    return true;
  const ClusterOperator::Summary& seen = version.operators.at(operator_name);
  const std::optional<std::size_t> gate = position_of_gate(version.payload, operator_name);
  return seen.version() == version.target.version ||
         (gate && version.pass.fates[*gate] != Fate::blocked) ||
         (seen.has("Progressing", Truth::yes) && !version.history.empty() &&
          seen.condition("Progressing")->last_transition > version.history.front().started) ||
         (version.hearsay &&
          operators_named(version.hearsay->report.conditions).contains(operator_name));
}

bool has_update_reached(const ResourceView& component) {
  const Data* version = version_of_operator(component);
  return version == nullptr || has_update_reached(*version, component.name().name);
}

void diagnose_operator(const ResourceView& component, Diagnosis& diagnosis) {
  const Status status = effective_status(component);
  std::optional<Problem> problem = operator_problem(component, status);
  if (!problem) return;
  problem->group_key = component.name().name;
  problem->impact_text =
      fmt::format("the operator {} {}", component.name().name, problem->impact_text);
  problem->next = inspect_command(component);
  relate_to_update(component, *problem);
  diagnosis.problems.push_back(std::move(*problem));
  // Both conditions may blame the same Node. The search for causes merges such duplicates.
  for (const Condition* condition : {condition_with_status(status, "Available", Truth::no),
                                     condition_with_status(status, "Degraded", Truth::yes)}) {
    if (condition != nullptr) add_blamed_nodes(component.cluster(), *condition, diagnosis);
  }
  add_operands(component, diagnosis);
}

}  // namespace recount::release
