// Diagnoses why a request is not fulfilled: what is wrong with its input, and which child it still
// waits for.
#include <algorithm>

#include <fmt/core.h>

#include "engine/capture/kube/object.hpp"
#include "engine/kinds/provisioning/adapter/analysis.hpp"
#include "engine/kinds/provisioning/adapter/status_detail.hpp"
#include "engine/kinds/provisioning/machine/policies.hpp"

namespace recount::provisioning {
namespace {

using namespace incident;
using Data = Request::Data;

Problem stage_problem(const Condition& condition) {
  Problem problem = problem_from_condition(condition);
  problem.message = fmt::format("{} is {}{}{}", condition.type, name_of(condition.status),
                                condition.message.empty() ? "." : ": ", condition.message);
  problem.is_root_cause = true;
  return problem;
}

// Returns the children that keep the `awaited` condition from turning True.
std::vector<Name> responsible_children(const ResourceView& request, const Data& data,
                                       const Condition& awaited) {
  const auto is = [&](Stage stage) { return data.standing.find(stage) == &awaited; };
  if ((is(Stage::hardware) || is(Stage::hardware_config)) && data.hardware.now)
    return {data.hardware.name};
  if ((is(Stage::processing) || is(Stage::installation)) && data.instance.now)
    return {data.instance.name};
  std::vector<Name> policies;
  if (!is(Stage::configuration)) return policies;
  const std::vector<std::string> failing = summarize_policies(data).non_compliant;
  for (const ResourceView& child : request.children()) {
    if (child.data<Policy>() != nullptr && std::ranges::count(failing, child.name().name) > 0)
      policies.push_back(child.name());
  }
  return policies;
}

// A request that does not finish leaves an installed cluster running, with its old configuration.
void set_impact(const Data& data, Problem& problem) {
  problem.impact = Impact::stalled;
  if (!data.standing.is_true(Stage::installation)) {
    problem.impact_text = "the cluster is not installed";
  } else if (!data.standing.is_true(Stage::configuration)) {
    problem.impact = Impact::degraded;
    problem.impact_text = "the cluster is installed, but not configured as its policies require";
  } else {
    problem.impact_text =
        "the cluster is installed and configured, but the request is not fulfilled";
  }
}

// The group is part of the kind, because other projects also have a NodePool and a Policy.
std::vector<std::string> get_command(const Name& name) {
  std::vector<std::string> words{
      "oc", "get", capture::lower_case(name.kind) + '.' + name.group, name.name, "-o", "yaml"};
  if (!name.space.empty()) words.insert(words.begin() + 1, {"-n", name.space});
  return words;
}

bool is_failed_stage(const Condition& condition) {
  return condition.reason.ends_with("Failed") || condition.reason == "TimedOut" ||
         condition.reason == "NotApplied";
}

// Adds a problem for the reported phase `failed`, if no failed condition accounts for it. That
// happens when the overall time limit passes, and when the children finish after a timeout.
void add_reported_failure(const ResourceView& request, const Data& data, Diagnosis& diagnosis) {
  if (!data.seen || data.seen->reported.phase != Phase::failed) return;
  const Condition* awaited = data.standing.awaited();
  if (!data.deleting &&
      (data.standing.input_error() != nullptr || (awaited != nullptr && is_failed_stage(*awaited))))
    return;
  const std::string& details = data.seen->reported.details;
  Problem problem{
      .reason = details.find("timed out") != std::string::npos ? "TimedOut" : "Failed",
      .message =
          fmt::format("It reports the phase failed{}{}", details.empty() ? "." : ": ", details),
      .since = request.raw_object()["status"]["provisioningStatus"]["updateTime"].time(),
      .is_root_cause = true};
  if (const std::string_view cause = why_tracking_stopped(data); !cause.empty())
    problem.remarks.push_back(fmt::format("Its status is frozen: {}.", cause));
  if (data.standing.phase == Phase::fulfilled && data.taken_from_report.empty())
    problem.remarks.emplace_back("Its children show that the cluster is installed and configured.");
  if (data.seen->observed_generation && data.seen->observed_generation < data.seen->generation)
    problem.remarks.emplace_back("The controller has not observed the latest change of its spec.");
  diagnosis.problems.push_back(std::move(problem));
}

void add_request_problems(const ResourceView& request, const Data& data, Diagnosis& diagnosis) {
  add_reported_failure(request, data, diagnosis);
  if (data.deleting)
    return diagnosis.problems.push_back(slow_deletion_problem(request, std::chrono::minutes(30)));
  if (const Condition* error = data.standing.input_error()) {
    Problem& problem = diagnosis.problems.emplace_back(stage_problem(*error));
    if (const std::string_view cause = data.seen ? why_tracking_stopped(data) : ""; !cause.empty())
      problem.remarks.push_back(fmt::format("The rest of its report may be frozen: {}.", cause));
  }
  const Condition* awaited = data.standing.awaited();
  if (awaited == nullptr) return;
  Problem problem = stage_problem(*awaited);
  if (!is_failed_stage(*awaited)) problem.rank = Rank::delay;
  // An installation normally takes a long time, so it is not a problem until its time limit has
  // passed.
  if (awaited->reason == "InProgress" && diagnosis.problems.empty() &&
      awaited != data.standing.find(Stage::configuration)) {
    problem.grace_period = data.spec.installation_limit.value_or(std::chrono::minutes(90));
  }
  const std::vector<Name> children = responsible_children(request, data, *awaited);
  if (children.empty()) diagnosis.problems.push_back(problem);
  for (const Name& child : children) {
    Problem& child_problem = diagnosis.problems.emplace_back(problem);
    child_problem.blamed_resource = child;
    child_problem.group_key = awaited->type;
    if (const auto found = request.cluster().find(child))
      found->raw_object().cite(child_problem.evidence, to_string(child));
  }
  if (!data.taken_from_report.empty())
    diagnosis.limits.emplace_back(
        "some of its children are not in the capture, so it is taken at its word");
}

void diagnose_request(const ResourceView& request, Diagnosis& diagnosis) {
  const Data& data = *request.data<Request>();
  diagnosis.depends_on = request.children();
  add_request_problems(request, data, diagnosis);
  const bool has_failed = std::ranges::count(diagnosis.problems, Rank::fault, &Problem::rank) > 0;
  for (Problem& problem : diagnosis.problems) {
    if (has_failed && problem.rank == Rank::delay) {
      problem.impact = Impact::none;  // the failure comes first, even if the wait is older
    } else if (!data.deleting) {
      set_impact(data, problem);
    }
    problem.next = get_command(problem.blamed_resource.value_or(request.name()));
  }
}

// The diagnosis of a request covers its children. So diagnose a child separately only if it has no
// request or is being deleted.
void diagnose_child(const ResourceView& child, Diagnosis& diagnosis) {
  const auto is_request = [](const ResourceView& parent) {
    return parent.data<Request>() != nullptr;
  };
  if (std::ranges::none_of(child.parents(), is_request) ||
      child.derived().health == Health::terminating)
    diagnose_by_health(child, diagnosis);
}

}  // namespace

std::vector<Diagnoser> diagnosers() {
  return {{{&Request::definition}, diagnose_request},
          {{&Hardware::definition}, diagnose_child},
          {{&ClusterInstance::definition}, diagnose_child},
          {{&Policy::definition}, diagnose_child},
          {{&ManagedCluster::definition}, diagnose_child}};
}

}  // namespace recount::provisioning
