// Diagnoses why an install or an update has not finished, for a ClusterVersion and its operators.
#include <algorithm>
#include <ranges>

#include <fmt/format.h>

#include "engine/capture/kube/object.hpp"
#include "engine/kinds/release/adapter/analysis.hpp"
#include "engine/kinds/release/adapter/cause_order.hpp"
#include "engine/kinds/release/adapter/nodes.hpp"
#include "engine/kinds/release/adapter/status_detail.hpp"
#include "engine/kinds/release/machine/operator_names.hpp"
#include "engine/kinds/release/machine/pass.hpp"
#include "engine/kinds/release/machine/write_faults.hpp"

namespace recount::release {
namespace {

using namespace std::chrono_literals;
using namespace incident;

// Returns how long an operator may take to update. The cluster-version operator allows the same
// times.
Duration operator_grace_period(std::string_view operator_name) {
  return operator_name == "machine-config" ? 90min : 30min;
}

// Returns the reported status, or the derived status if there is none, as for a resource that a
// host drives.
Status effective_status(const ResourceView& resource) {
  return resource.reported().conditions.empty() ? resource.derived() : resource.reported();
}

// ClusterOperator

// Returns Available=False or Degraded=True, whichever came first, or null if the status has
// neither.
const Condition* earliest_failure(const Status& status) {
  const Condition* outage = condition_with_status(status, "Available", Truth::no);
  const Condition* degraded = condition_with_status(status, "Degraded", Truth::yes);
  if (outage == nullptr || degraded == nullptr) return outage != nullptr ? outage : degraded;
  return outage->last_transition <= degraded->last_transition ? outage : degraded;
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

void diagnose_operator(const ResourceView& component, Diagnosis& diagnosis) {
  const Status status = effective_status(component);
  const Condition* failure = earliest_failure(status);
  const Condition* progress = condition_with_status(status, "Progressing", Truth::yes);
  if (failure == nullptr && progress == nullptr) return;
  Problem problem = problem_from_condition(failure != nullptr ? *failure : *progress);
  problem.group_key = component.name().name;
  if (failure == nullptr) {
    problem.rank = Rank::delay;
    problem.grace_period = operator_grace_period(component.name().name);
  } else {
    problem.rank = Rank::symptom;
    // An operator with a single Pod is briefly unavailable whenever that Pod is replaced.
    if (progress != nullptr && !status.is_true("Degraded")) problem.grace_period = 2min;
  }
  diagnosis.problems.push_back(std::move(problem));
  // Both conditions may blame the same Node. The search for causes merges such duplicates.
  for (const Condition* condition : {condition_with_status(status, "Available", Truth::no),
                                     condition_with_status(status, "Degraded", Truth::yes)}) {
    if (condition != nullptr) add_blamed_nodes(component.cluster(), *condition, diagnosis);
  }
  add_operands(component, diagnosis);
}

// ClusterVersion

// Returns the problem for a manifest that is not a gate, citing the latest log line that names it.
Problem refused_write_problem(const ResourceView& version, const Data& data, const Fault& fault) {
  constexpr std::size_t max_observations = 10'000;
  Problem problem{.reason = fault.reason,
                  .message = to_string(fault.task) + ": " + fault.detail,
                  .since = fault.since,
                  .is_root_cause = true};
  if (auto cause = probable_cause(data, fault)) problem.remarks.push_back(std::move(*cause));
  const ObjectArchive& archive = version.cluster().archive();
  for (const auto& entry :
       archive.observations_of(version.name(), version.cluster().last_record()) |
           std::views::reverse | std::views::take(max_observations)) {
    if (entry.source != capture::CaptureType::log) continue;
    const RawObject line = archive.open(entry);
    if (line["text"].text().find(fault.task.name) == std::string_view::npos) continue;
    line.cite(problem.evidence, "the last that the log says of it");
    break;
  }
  return problem;
}

void add_refusals(const ResourceView& version, const Data& data, Diagnosis& diagnosis) {
  std::vector<Fault> faults = data.pass.faults;
  if (data.history.empty())
    std::ranges::transform(data.refusals, std::back_inserter(faults), fault_from_refusal);
  for (const Fault& fault : faults) {
    if (!fault.is_of_gate())
      diagnosis.problems.push_back(refused_write_problem(version, data, fault));
  }
}

// Adds a problem for Failing=True. If all the operators that it blames have recovered, the
// condition may only be lagging, so it becomes a caveat instead.
void add_failure(const Data& data, const Condition& failing, Diagnosis& diagnosis) {
  const std::set<std::string> named = operators_named(failing.message);
  const bool have_recovered = !named.empty() && std::ranges::all_of(named, [&](const auto& name) {
    return data.operators.contains(name) &&
           earliest_failure({.conditions = data.operators.at(name).conditions}) == nullptr;
  });
  if (have_recovered && failing.message.find("updating") == std::string::npos) {
    diagnosis.limits.push_back(
        fmt::format("it reports Failing=True for {}, which are healthy by their own reports; "
                    "`recount audit` tells whether that is only lag",
                    fmt::join(named, ", ")));
  } else if (!named.empty() || diagnosis.problems.empty()) {
    diagnosis.problems.push_back(problem_from_condition(failing));
    diagnosis.problems.back().is_root_cause = named.empty();
  }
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

void diagnose_version(const ResourceView& version, Diagnosis& diagnosis) {
  const Data& data = *version.data<ClusterVersion>();
  const Status status = effective_status(version);
  diagnosis.is_cluster_wide = true;
  diagnosis.edit = last_update_edit(version, data.history);
  diagnosis.depends_on = version.children();
  std::ranges::copy(version.cluster().list(pool_kind), std::back_inserter(diagnosis.depends_on));
  add_refusals(version, data, diagnosis);
  if (const Condition* failing = condition_with_status(status, "Failing", Truth::yes))
    add_failure(data, *failing, diagnosis);
  if (const Condition* rejection = condition_with_status(status, "ReleaseAccepted", Truth::no)) {
    diagnosis.problems.push_back(problem_from_condition(*rejection));
    diagnosis.problems.back().is_root_cause = true;
  }
  const Condition* progressing = condition_with_status(status, "Progressing", Truth::yes);
  if (progressing != nullptr && diagnosis.problems.empty())
    diagnosis.problems.push_back(slow_update_problem(data, *progressing));
  if (diagnosis.problems.empty()) return;
  if (data.operators.empty()) {
    diagnosis.limits.emplace_back("its ClusterOperators are not in the capture");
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
