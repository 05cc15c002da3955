#include "engine/kinds/release/adapter/nodes.hpp"

#include <algorithm>

#include <fmt/core.h>

#include <recount/kinds/cluster_version.hpp>

#include "engine/capture/kube/object.hpp"

namespace recount::release {
namespace {

using namespace std::chrono_literals;
using namespace incident;
using capture::Json;

constexpr const char* update_failed = "MachineConfigDegraded";

std::string daemon_says(const RawObject& node, const std::string& what) {
  return node["metadata"]["annotations"]["machineconfiguration.openshift.io/" + what].scalar();
}

// Its configuration is named "rendered-<pool>-<hash>".
std::string pool_of(const RawObject& node) {
  constexpr std::string_view prefix = "rendered-";
  const std::string config = daemon_says(node, "desiredConfig");
  if (!config.starts_with(prefix)) return "";
  return config.substr(prefix.size(), config.rfind('-') - prefix.size());
}

std::optional<Time> cordoned_at(const RawObject& node) {
  for (const Json taint : node["spec"]["taints"].items()) {
    if (taint["key"].text() == "node.kubernetes.io/unschedulable") return taint["timeAdded"].time();
  }
  return std::nullopt;
}

struct Accusation {
  std::string node;
  std::string_view words;  // from the start of the accusation
};

// Finds `<before><node><after>`. Each one's words run to the next.
std::vector<Accusation> accusations_in(std::string_view text, std::string_view before,
                                       std::string_view after) {
  std::vector<Accusation> found;
  for (std::size_t at = text.find(after); at != std::string_view::npos;
       at = text.find(after, at + 1)) {
    const std::size_t name = text.substr(0, at).find_last_of(" \"") + 1;
    if (name == at || !text.substr(0, name).ends_with(before)) continue;
    const std::string_view words = text.substr(name - before.size());
    if (!found.empty()) found.back().words.remove_suffix(words.size());
    found.push_back({std::string(text.substr(name, at - name)), words});
  }
  return found;
}

void accuse(const ClusterView& cluster, const Accusation& accusation, Problem problem,
            Diagnosis& diagnosis) {
  const Name name{.kind = "Node", .name = accusation.node};
  if (const std::optional<ResourceView> node = cluster.find(name))
    return diagnosis.depends_on.push_back(*node);
  problem.rank = Rank::infrastructure;
  problem.blamed_resource = name;
  problem.remarks = {"The Node is not in the capture: this is what others say of it."};
  diagnosis.problems.push_back(std::move(problem));
}

// Only a budget that is in the capture, with a Pod of its own on that Node.
void suspect_budgets(const ResourceView& node, Problem& problem) {
  for (const ResourceView& budget : node.cluster().list("policy/PodDisruptionBudget")) {
    const RawObject seen = budget.raw_object();
    const Json selector = seen["spec"]["selector"];
    if (seen["status"]["disruptionsAllowed"].integer() != 0 || !selector["matchLabels"] ||
        selector["matchExpressions"])
      continue;
    const auto is_held = [&](const ResourceView& pod) {
      const RawObject its = pod.raw_object();
      return its["spec"]["nodeName"].text() == node.name().name &&
             std::ranges::all_of(selector["matchLabels"].members(), [&](const auto& label) {
               return its["metadata"]["labels"][label.first].scalar() == label.second.scalar();
             });
    };
    const std::vector<ResourceView> pods = node.cluster().list("/Pod", budget.name().space);
    if (const auto held = std::ranges::find_if(pods, is_held); held != pods.end()) {
      problem.remarks.push_back(fmt::format("{} allows no disruption, and covers its Pod {}.",
                                            to_string(budget.name()), held->name().name));
      seen.cite(problem.evidence, to_string(budget.name()));
    }
  }
}

bool is_cluster_updating(const ClusterView& cluster) {
  const auto version = cluster.find(make_name(ClusterVersion::kind, "", "version"));
  return version && version->reported().is_true("Progressing");
}

}  // namespace

bool is_control_plane_node(Json node) {
  const Json labels = node["metadata"]["labels"];
  return labels["node-role.kubernetes.io/master"] ||
         labels["node-role.kubernetes.io/control-plane"];
}

void follow_blame(const ClusterView& cluster, const Condition& condition, Diagnosis& diagnosis) {
  constexpr std::string_view not_ready = "\" not ready since ";
  constexpr std::size_t up_to_seconds = 19;
  for (const Accusation& one : accusations_in(condition.message, "node \"", not_ready)) {
    const std::string_view line = one.words.substr(0, one.words.find('\n'));
    const std::size_t time = std::min(line.find(not_ready), line.size()) + not_ready.size();
    accuse(cluster, one,
           {.reason = "NotReady",
            .message = std::string(line),
            .since = parse_time(line.substr(std::min(time, line.size()), up_to_seconds))},
           diagnosis);
  }
  for (const Accusation& one : accusations_in(condition.message, "Node ", " is reporting: ")) {
    const std::string_view words = one.words.substr(0, one.words.find_last_not_of(", ") + 1);
    accuse(cluster, one,
           {.reason = update_failed,
            .message = std::string(words),
            .since = condition.last_transition},
           diagnosis);
  }
}

void diagnose_pool(const ResourceView& pool, Diagnosis& diagnosis) {
  const Status& said = pool.reported();
  const RawObject seen = pool.raw_object();
  const std::int64_t machines = capture::read_count(seen["status"]["machineCount"]);
  const std::int64_t updated = capture::read_count(seen["status"]["updatedMachineCount"]);
  const std::string progress = fmt::format("{} of {} Nodes are updated.", updated, machines);
  if (seen["spec"]["paused"].is_true() && machines > 0 &&
      (updated < machines || is_cluster_updating(pool.cluster()))) {
    diagnosis.problems.push_back(
        {.reason = "Paused",
         .message = fmt::format("The pool is paused, so its {} Nodes will not update.", machines),
         .rank = Rank::delay,
         .is_root_cause = true});
  }
  if (const Condition* unrendered = condition_with_status(said, "RenderDegraded", Truth::yes)) {
    diagnosis.problems.push_back(problem_from_condition(*unrendered));
    diagnosis.problems.back().is_root_cause = true;
    return;
  }
  const Condition* degraded = condition_with_status(said, "NodeDegraded", Truth::yes);
  if (degraded == nullptr) degraded = condition_with_status(said, "Degraded", Truth::yes);
  const Condition* updating = condition_with_status(said, "Updating", Truth::yes);
  if (degraded != nullptr) {
    diagnosis.problems.push_back(problem_from_condition(*degraded));
    follow_blame(pool.cluster(), *degraded, diagnosis);
  } else if (updating != nullptr) {
    // A large pool takes hours.
    diagnosis.problems.push_back({.reason = "Updating",
                                  .message = progress,
                                  .since = updating->last_transition,
                                  .rank = Rank::delay,
                                  .grace_period = 1h * std::clamp<std::int64_t>(machines, 1, 48)});
  } else {
    return;
  }
  for (const ResourceView& node : pool.cluster().list("/Node")) {
    if (pool_of(node.raw_object()) == pool.name().name) diagnosis.depends_on.push_back(node);
  }
}

void diagnose_node_update(const ResourceView& node, Diagnosis& diagnosis) {
  const RawObject seen = node.raw_object();
  const std::string state = daemon_says(seen, "state");
  const std::optional<Time> cordoned = cordoned_at(seen);
  if (state == "Working") {
    diagnosis.problems.push_back({.reason = "Updating",
                                  .message = "It is being drained or restarted.",
                                  .since = cordoned,
                                  .rank = Rank::delay,
                                  .grace_period = 1h});
  }
  if (state != "Degraded" && state != "Unreconcilable") return;
  Problem problem{.reason = update_failed,
                  .message = daemon_says(seen, "reason"),
                  .since = cordoned,
                  .rank = Rank::infrastructure};
  if (problem.message.find("drain") != std::string::npos) suspect_budgets(node, problem);
  // An annotation has no time of its own.
  if (const auto pool = node.cluster().find(make_name(pool_kind, "", pool_of(seen)))) {
    if (const Condition* degraded =
            condition_with_status(pool->reported(), "NodeDegraded", Truth::yes)) {
      problem.since = std::max(cordoned, degraded->last_transition);
      pool->raw_object().cite(problem.evidence, "its pool, which dates this");
    }
  }
  if (cordoned)
    problem.remarks.push_back("It has been cordoned since " + format_time(*cordoned) + '.');
  diagnosis.problems.push_back(std::move(problem));
}

}  // namespace recount::release
