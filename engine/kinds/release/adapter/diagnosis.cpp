// Diagnoses why the install or the update of a ClusterVersion has not finished.
#include <algorithm>
#include <ranges>

#include <fmt/format.h>

#include "engine/capture/kube/object.hpp"
#include "engine/kinds/release/adapter/analysis.hpp"
#include "engine/kinds/release/adapter/cause_order.hpp"
#include "engine/kinds/release/adapter/error_messages.hpp"
#include "engine/kinds/release/adapter/forbidden_writes.hpp"
#include "engine/kinds/release/adapter/gate_state.hpp"
#include "engine/kinds/release/adapter/nodes.hpp"
#include "engine/kinds/release/adapter/operator_diagnosis.hpp"
#include "engine/kinds/release/adapter/past_delays.hpp"
#include "engine/kinds/release/machine/failed_manifests.hpp"
#include "engine/kinds/release/machine/gate.hpp"
#include "engine/kinds/release/machine/operator_names.hpp"
#include "engine/kinds/release/machine/pass.hpp"
#include "engine/kinds/release/machine/write_faults.hpp"

namespace recount::release {
namespace {

using namespace std::chrono_literals;
using namespace incident;

bool is_healthy(const ClusterOperator::Summary& seen) {
  return seen.has("Available", Truth::yes) && seen.has("Degraded", Truth::no);
}

// Cites the latest log line that contains `text`.
void cite_log(const ResourceView& version, std::string_view text, Problem& problem) {
  constexpr std::size_t max_observations = 10'000;
  const ObjectArchive& archive = version.cluster().archive();
  for (const auto& entry :
       archive.observations_of(version.name(), version.cluster().last_record()) |
           std::views::reverse | std::views::take(max_observations)) {
    if (entry.source != capture::CaptureType::log) continue;
    const RawObject line = archive.open(entry);
    if (line["text"].text().find(text) == std::string_view::npos) continue;
    return line.cite(problem.evidence, "the last that the log says of it");
  }
}

// Returns the workload whose failure the fault reports, if the capture has that workload.
std::optional<ResourceView> failed_workload(const ClusterView& cluster, const Fault& fault) {
  if (fault.message.starts_with("Could not update ")) return std::nullopt;
  for (const char* kind : {"apps/Deployment", "apps/DaemonSet", "batch/Job"}) {
    const Name name = make_name(kind, fault.task.space, fault.task.name);
    if (fault.task.is_of(name)) return cluster.find(name);
  }
  return std::nullopt;
}

// Adds what the capture knows about a manifest that is not a gate to the problem that reports it.
void explain_manifest(const ResourceView& version, const Data& data, const Fault& fault,
                      Problem& problem, Diagnosis& diagnosis) {
  if (!fault.task.name.empty()) {
    problem.next = {"oc", "describe", fault.task.kind, fault.task.name};
    if (!fault.task.space.empty())
      problem.next.insert(problem.next.begin() + 1, {"-n", fault.task.space});
  }
  if (auto remark = explain_forbidden_write(data, fault)) {
    problem.remarks.push_back(std::move(*remark));
    problem.next = {"oc", "get", "namespace", fault.task.space, "-o", "yaml"};
  }
  if (const auto workload = failed_workload(version.cluster(), fault)) {
    diagnosis.depends_on.push_back(*workload);
    problem.is_root_cause = false;
  }
}

void add_failed_manifest(const ResourceView& version, const Data& data, Fault fault,
                         Diagnosis& diagnosis) {
  Problem problem{.reason = fault.reason, .since = fault.since, .is_root_cause = true};
  cite_log(version,
           fault.message.starts_with("Could not update ") ? fault.task.name : fault.message,
           problem);
  const Payload& payload = payload_with(data, fault.task);
  if (const auto position = position_of(payload, fault.task); position && fault.task.name.empty())
    fault.task = task_at(payload, *position);
  problem.message = to_string(fault.task) + (fault.detail.empty() ? "" : ": ");
  if (!fault.message.starts_with("Could not update ") && fault.message != fault.detail)
    problem.message += fault.message + ": ";
  problem.message += fault.detail;
  explain_manifest(version, data, fault, problem, diagnosis);
  diagnosis.problems.push_back(std::move(problem));
}

// Adds the problem of a gate that the log calls failed, unless the operator's own status shows it.
void add_logged_gate(const ResourceView& version, const Data& data, const Fault& fault,
                     Diagnosis& diagnosis) {
  const std::string& name = fault.task.name;
  const bool is_captured = data.operators.contains(name);
  if (is_captured && !is_healthy(data.operators.at(name))) return;
  Problem problem{
      .reason = fault.reason,
      .message = fault.message + (fault.detail == fault.message ? "" : ": " + fault.detail),
      .since = fault.since,
      .rank = fault.reason == updating ? Rank::delay : Rank::symptom,
      .grace_period = fault.reason == updating ? operator_grace_period(name) : Duration(),
      .blamed_resource = make_name(ClusterOperator::kind, "", name),
      .remarks = {is_captured
                      ? "The log says so, and the operator's captured status is older."
                      : "The operator is not in the capture: this is what the log says of it."}};
  problem.next = {"oc", "get", "clusteroperator", name, "-o", "yaml"};
  cite_log(version, name, problem);
  diagnosis.problems.push_back(std::move(problem));
  add_blamed_nodes(version.cluster(), {.message = fault.detail, .last_transition = fault.since},
                   diagnosis);
}

void add_failed_manifests(const ResourceView& version, const Data& data, Diagnosis& diagnosis) {
  for (const Fault& fault : known_faults(data)) {
    if (!fault.is_of_gate()) add_failed_manifest(version, data, fault, diagnosis);
  }
  for (const detail::RefusedWrite& refusal : data.refusals) {
    if (const Fault fault = fault_from_refusal(refusal); fault.is_of_gate())
      add_logged_gate(version, data, fault, diagnosis);
  }
}

// Adds the error of the last logged pass, if it names no manifest. A pass that ran out of time or
// was cancelled has not failed.
void add_failed_pass(const ResourceView& version, const std::string& error, Diagnosis& diagnosis) {
  if (error.empty() || !parse_error_summary(error).empty() || error.starts_with("update ")) return;
  Problem problem{.reason = "PassFailed", .message = error, .is_root_cause = true};
  cite_log(version, error.substr(0, error.find_first_of("\"\n")), problem);
  diagnosis.problems.push_back(std::move(problem));
}

// Adds a problem for Failing=True. If the condition is reported and all the operators that it
// blames have recovered, it may only be lagging, so it becomes a caveat instead.
void add_failure(const ResourceView& version, const Data& data, const Condition& failing,
                 Diagnosis& diagnosis) {
  const std::set<std::string> named = operators_named(failing.message);
  std::vector<Fault> others;
  for (const ManifestError& error : parse_error_summary(failing.message)) {
    if (Fault fault = fault_from_error(error); !fault.is_of_gate())
      others.push_back(std::move(fault));
  }
  const bool have_recovered = !named.empty() && std::ranges::all_of(named, [&](const auto& name) {
    return data.operators.contains(name) && is_healthy(data.operators.at(name));
  });
  const bool is_about_health = others.empty() &&
                               failing.message.find("updating") == std::string::npos &&
                               failing.message.find("expected versions") == std::string::npos;
  if (have_recovered && is_about_health && !version.reported().conditions.empty()) {
    diagnosis.limits.push_back(
        fmt::format("it reports Failing=True for {}, which are healthy by their own reports; "
                    "`recount audit` tells whether that is only lag",
                    fmt::join(named, ", ")));
    return;
  }
  const bool has_own_problem = !diagnosis.problems.empty();
  if (named.empty() && has_own_problem) return;
  Problem problem = problem_from_condition(failing);
  problem.is_root_cause = named.empty() || (!others.empty() && !has_own_problem);
  if (!has_own_problem) {
    for (const Fault& fault : others) explain_manifest(version, data, fault, problem, diagnosis);
  }
  diagnosis.problems.push_back(std::move(problem));
}

// Returns the problem for an update that is only slow. Its grace period counts from the last time
// that any operator started or finished its work.
Problem slow_update_problem(const Data& data, const Condition& progressing) {
  Problem problem = problem_from_condition(progressing);
  problem.rank = Rank::delay;
  problem.grace_period = operator_grace_period("");
  if (progressing.reason.empty()) problem.reason = name_of(data.pass.mode);
  for (const auto& [name, seen] : data.operators) {
    if (const Condition* progress = seen.condition("Progressing"))
      problem.since = std::max(problem.since, progress->last_transition);
    if (seen.has("Progressing", Truth::yes))
      problem.grace_period = std::max(problem.grace_period, operator_grace_period(name));
  }
  // If the capture has no operators, it cannot show when the current wait began. Allow enough time
  // for a whole update.
  if (data.operators.empty()) problem.grace_period = 3h;
  return problem;
}

// Describes the start of the latest upgrade as an edit. The spec's last field manager is its author
// only if that write happened within five minutes of the start.
std::optional<Edit> last_update_edit(const ResourceView& version, const History& history) {
  if (history.size() < 2 || !history[0].started) return std::nullopt;
  const RawObject seen = version.raw_object();
  const auto [manager, time] = last_field_manager(seen.object(), "spec");
  const bool is_same_edit = time && std::chrono::abs(*time - *history[0].started) < 5min;
  Edit edit{
      .name = version.name(),
      .stamp = {*history[0].started, Timing::measured},
      .author = is_same_edit ? manager : "",
      .summary = fmt::format("{} update from {} to {} began",
                             seen["spec"]["desiredUpdate"]["force"].is_true() ? "a forced" : "an",
                             history[1].version, history[0].version)};
  seen.cite(edit.evidence, "its history");
  return edit;
}

// An operator or a pool that the update has not reached cannot explain its wait, and neither can a
// paused pool of workers. If such a resource is unwell, it is only mentioned.
void add_operators_and_pools(const ResourceView& version, const Data& data, Diagnosis& diagnosis) {
  const auto mention = [&](const ResourceView& resource, std::string_view state) {
    if (data.pass.mode != Mode::updating) return;
    diagnosis.notes.push_back(fmt::format("{} is {}, but {} is not waiting for it.",
                                          to_string(resource.name()), state, describe_work(data)));
  };
  for (const ResourceView& component : version.children()) {
    if (has_update_reached(component)) {
      diagnosis.depends_on.push_back(component);
    } else if (!is_healthy(data.operators.at(component.name().name))) {
      mention(component,
              effective_status(component).is_true("Available") ? "degraded" : "not available");
    }
  }
  for (const ResourceView& pool : version.cluster().list(pool_kind)) {
    const bool is_paused = pool.raw_object()["spec"]["paused"].is_true();
    if (has_update_reached(data, "machine-config") &&
        (!is_paused || pool.name().name == "master")) {
      diagnosis.depends_on.push_back(pool);
    } else if (is_paused || pool.reported().is_true("Degraded")) {
      mention(pool, is_paused ? "paused" : "degraded");
    }
  }
}

// Gives each problem an impact and a next command, unless it has its own.
void add_defaults(const Data& data, std::vector<Problem>& problems) {
  for (Problem& problem : problems) {
    if (!problem.impact) {
      problem.impact = Impact::stalled;
      problem.impact_text = fmt::format("{} is blocked", describe_work(data));
    }
    if (problem.next.empty()) {
      problem.next = {"oc",
                      "-n",
                      "openshift-cluster-version",
                      "logs",
                      "deployment/cluster-version-operator",
                      "--tail=200"};
    }
  }
}

void diagnose_version(const ResourceView& version, Diagnosis& diagnosis) {
  const Data& data = *version.data<ClusterVersion>();
  const Status status = effective_status(version);
  diagnosis.is_cluster_wide = true;
  diagnosis.edit = last_update_edit(version, data.history);
  diagnosis.notes = describe_past_delays(data, version.cluster().now.known());
  add_operators_and_pools(version, data, diagnosis);
  add_failed_manifests(version, data, diagnosis);
  if (data.hearsay && version.reported().conditions.empty() && diagnosis.problems.empty())
    add_failed_pass(version, data.hearsay->logged_error, diagnosis);
  if (const Condition* failing = condition_with_status(status, "Failing", Truth::yes))
    add_failure(version, data, *failing, diagnosis);
  if (const Condition* rejection = condition_with_status(status, "ReleaseAccepted", Truth::no)) {
    diagnosis.problems.push_back(problem_from_condition(*rejection));
    diagnosis.problems.back().is_root_cause = true;
    diagnosis.problems.back().impact = Impact::stalled;
    diagnosis.problems.back().impact_text = "the requested update has not begun";
    diagnosis.problems.back().next = {"oc", "adm", "upgrade"};
  }
  const Condition* progressing = condition_with_status(status, "Progressing", Truth::yes);
  if (progressing != nullptr && diagnosis.problems.empty())
    diagnosis.problems.push_back(slow_update_problem(data, *progressing));
  if (diagnosis.problems.empty()) return;
  add_defaults(data, diagnosis.problems);
  if (data.operators.empty()) {
    diagnosis.limits.emplace_back(
        "its ClusterOperators are not in the capture; add the output of `oc get "
        "clusterversion,clusteroperators -o yaml`");
  } else if (version.cluster().list("/Node").empty()) {
    diagnosis.limits.emplace_back("its Nodes are not in the capture");
  }
}

}  // namespace

std::vector<Diagnoser> diagnosers() {
  return {{{&ClusterVersion::definition}, diagnose_version, nullptr, order_causes},
          {{&ClusterOperator::definition}, diagnose_operator},
          {{.kind = pool_kind}, diagnose_pool},
          {{.kind = "/Node"}, diagnose_node_update}};
}

}  // namespace recount::release
