#include "engine/kinds/release/adapter/nodes.hpp"

#include <algorithm>

#include <fmt/core.h>
#include <re2/re2.h>

#include <recount/kinds/cluster_version.hpp>

#include "engine/capture/kube/object.hpp"

namespace recount::release {
namespace {

using namespace std::chrono_literals;
using namespace incident;
using capture::Json;

constexpr const char* node_update_failed = "MachineConfigDegraded";

std::string daemon_annotation(const RawObject& node, const std::string& what) {
  return node["metadata"]["annotations"]["machineconfiguration.openshift.io/" + what].scalar();
}

// Returns the name of the Node's pool. The Node's desired configuration is named
// "rendered-<pool>-<hash>".
std::string pool_of(const RawObject& node) {
  constexpr std::string_view prefix = "rendered-";
  const std::string config = daemon_annotation(node, "desiredConfig");
  if (!config.starts_with(prefix)) return "";
  return config.substr(prefix.size(), config.rfind('-') - prefix.size());
}

std::optional<Time> cordoned_at(const RawObject& node) {
  for (const Json taint : node["spec"]["taints"].items()) {
    if (taint["key"].text() == "node.kubernetes.io/unschedulable") return taint["timeAdded"].time();
  }
  return std::nullopt;
}

// The part of a condition's message that blames one Node.
struct NodeMention {
  std::string node;
  std::string_view text;  // from the start of this mention to the start of the next one
};

// The first group of `pattern` is the whole match, and the second is the name of the Node.
std::vector<NodeMention> find_node_mentions(std::string_view message, const RE2& pattern) {
  std::vector<NodeMention> mentions;
  re2::StringPiece rest(message.data(), message.size());
  re2::StringPiece match;
  std::string node;
  while (RE2::FindAndConsume(&rest, pattern, &match, &node)) {
    const std::string_view text(match.data(), match.size() + rest.size());
    if (!mentions.empty()) mentions.back().text.remove_suffix(text.size());
    mentions.push_back({node, text});
  }
  return mentions;
}

void blame_node(const ClusterView& cluster, const NodeMention& mention, Problem problem,
                Diagnosis& diagnosis) {
  const Name name{.kind = "Node", .name = mention.node};
  if (const std::optional<ResourceView> node = cluster.find(name))
    return diagnosis.depends_on.push_back(*node);
  problem.rank = Rank::infrastructure;
  problem.blamed_resource = name;
  problem.next = {"oc", "describe", "node", mention.node};
  problem.remarks = {"The Node is not in the capture: this is what others say of it."};
  diagnosis.problems.push_back(std::move(problem));
}

// Adds a remark for each captured PodDisruptionBudget that could block the drain: a budget that
// allows no disruption and selects a Pod on the Node. Budgets with matchExpressions are ignored.
void add_blocking_budgets(const ResourceView& node, Problem& problem) {
  for (const ResourceView& budget : node.cluster().list("policy/PodDisruptionBudget")) {
    const RawObject object = budget.raw_object();
    const Json selector = object["spec"]["selector"];
    if (object["status"]["disruptionsAllowed"].integer() != 0 || !selector["matchLabels"] ||
        selector["matchExpressions"])
      continue;
    const auto is_covered = [&](const ResourceView& pod) {
      const RawObject pod_object = pod.raw_object();
      return pod.name().space == budget.name().space &&
             std::ranges::all_of(selector["matchLabels"].members(), [&](const auto& label) {
               return pod_object["metadata"]["labels"][label.first].scalar() ==
                      label.second.scalar();
             });
    };
    const std::vector<ResourceView> pods = node.cluster().pods_on(node.name().name);
    if (const auto covered = std::ranges::find_if(pods, is_covered); covered != pods.end()) {
      problem.remarks.push_back(fmt::format("{} allows no disruption, and covers its Pod {}.",
                                            to_string(budget.name()), covered->name().name));
      object.cite(problem.evidence, to_string(budget.name()));
    }
  }
}

// The machine-config controller drains a Node, and the daemon on the Node does the rest.
std::vector<std::string> machine_config_command(const ResourceView& node, bool is_drain) {
  const std::string space = "openshift-machine-config-operator";
  if (is_drain)
    return {"oc", "-n", space, "logs", "deployment/machine-config-controller", "--tail=200"};
  return {
      "oc", "-n", space, "get", "pods", "--field-selector", "spec.nodeName=" + node.name().name};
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

void add_blamed_nodes(const ClusterView& cluster, const Condition& condition,
                      Diagnosis& diagnosis) {
  // Latin-1 makes the patterns match bytes, because a message need not be valid UTF-8.
  static const RE2 not_ready(R"re((node "([^ "]+)" not ready since ))re", RE2::Latin1);
  static const RE2 is_reporting(R"re((Node ([^ "]+) is reporting: ))re", RE2::Latin1);
  // The first 19 characters of the time run up to its seconds: "2024-02-13 10:00:00".
  static const RE2 not_ready_time(R"re(" not ready since (.{0,19}))re", RE2::Latin1);

  for (const NodeMention& mention : find_node_mentions(condition.message, not_ready)) {
    const std::string line(mention.text.substr(0, mention.text.find('\n')));
    std::string time;
    RE2::PartialMatch(line, not_ready_time, &time);
    blame_node(cluster, mention, {.reason = "NotReady", .message = line, .since = parse_time(time)},
               diagnosis);
  }
  for (const NodeMention& mention : find_node_mentions(condition.message, is_reporting)) {
    const std::string message(mention.text.substr(0, mention.text.find_last_not_of(", ") + 1));
    blame_node(
        cluster, mention,
        {.reason = node_update_failed, .message = message, .since = condition.last_transition},
        diagnosis);
  }
}

// A pool may take an hour for each Node, up to this many. A pool of unknown size gets the longest
// time.
constexpr std::int64_t largest_timed_pool = 48;

void diagnose_pool(const ResourceView& pool, Diagnosis& diagnosis) {
  const Status& reported = pool.reported();
  const RawObject object = pool.raw_object();
  const capture::Json total = object["status"]["machineCount"];
  const capture::Json done = object["status"]["updatedMachineCount"];
  const bool is_total_known = !capture::is_wrong_typed_number(total);
  const bool are_counts_known = is_total_known && !capture::is_wrong_typed_number(done);
  const std::int64_t machines = capture::read_count(total, is_total_known ? 0 : largest_timed_pool);
  const std::int64_t updated = capture::read_count(done);
  const std::string progress =
      are_counts_known ? fmt::format("{} of {} Nodes are updated.", updated, machines)
                       : "Its counts of Nodes are unknown, because one is not a whole number.";
  if (object["spec"]["paused"].is_true() && machines > 0 &&
      ((are_counts_known && updated < machines) || is_cluster_updating(pool.cluster()))) {
    diagnosis.problems.push_back(
        {.reason = "Paused",
         .message = fmt::format("The pool is paused, so its {}Nodes will not update.",
                                is_total_known ? fmt::format("{} ", machines) : ""),
         .rank = Rank::delay,
         .is_root_cause = true,
         .impact = Impact::stalled,
         .impact_text = "its Nodes keep their old configuration",
         .next = {"oc", "get", "machineconfigpool", pool.name().name, "-o", "yaml",
                  "--show-managed-fields"},
         .suspects = {{.name = pool.name(), .fields = {"spec.paused"}}},
         .blames_last_change = false});
  }
  const auto add_stalled = [&](Problem problem) {
    problem.impact = Impact::stalled;
    problem.impact_text =
        fmt::format("the update of the pool {} has not finished", pool.name().name);
    problem.next = {"oc", "describe", "machineconfigpool", pool.name().name};
    diagnosis.problems.push_back(std::move(problem));
  };
  if (const Condition* render_failure =
          condition_with_status(reported, "RenderDegraded", Truth::yes)) {
    add_stalled(problem_from_condition(*render_failure));
    diagnosis.problems.back().is_root_cause = true;
    return;
  }
  const Condition* failure = condition_with_status(reported, "NodeDegraded", Truth::yes);
  if (failure == nullptr) failure = condition_with_status(reported, "Degraded", Truth::yes);
  const Condition* progressing = condition_with_status(reported, "Updating", Truth::yes);
  if (failure != nullptr) {
    add_stalled(problem_from_condition(*failure));
    add_blamed_nodes(pool.cluster(), *failure, diagnosis);
  } else if (progressing != nullptr) {
    add_stalled({.reason = "Updating",
                 .message = progress,
                 .since = progressing->last_transition,
                 .rank = Rank::delay,
                 .grace_period = 1h * std::clamp<std::int64_t>(machines, 1, largest_timed_pool)});
  } else {
    return;
  }
  for (const ResourceView& node : pool.cluster().list("/Node")) {
    if (pool_of(node.raw_object()) == pool.name().name) diagnosis.depends_on.push_back(node);
  }
}

void diagnose_node_update(const ResourceView& node, Diagnosis& diagnosis) {
  const RawObject object = node.raw_object();
  const std::string state = daemon_annotation(object, "state");
  const std::optional<Time> cordoned = cordoned_at(object);
  if (state == "Working") {
    diagnosis.problems.push_back({.reason = "Updating",
                                  .message = "It is being drained or restarted.",
                                  .since = cordoned,
                                  .rank = Rank::delay,
                                  // Nothing but the cordon shows when the update began.
                                  .grace_period = cordoned ? 1h : never_late,
                                  .impact = Impact::stalled,
                                  .impact_text = "the Node's update has not finished",
                                  .next = machine_config_command(node, true)});
  }
  if (state != "Degraded" && state != "Unreconcilable") return;
  Problem problem{.reason = node_update_failed,
                  .message = daemon_annotation(object, "reason"),
                  .since = cordoned,
                  .rank = Rank::infrastructure};
  const bool is_drain = problem.message.find("drain") != std::string::npos;
  problem.impact = Impact::stalled;
  problem.impact_text = "the Node's update is blocked";
  problem.next = machine_config_command(node, is_drain);
  if (is_drain) add_blocking_budgets(node, problem);
  // An annotation has no timestamp, so date the problem by the pool's NodeDegraded condition.
  if (const auto pool = node.cluster().find(make_name(pool_kind, "", pool_of(object)))) {
    if (const Condition* failure =
            condition_with_status(pool->reported(), "NodeDegraded", Truth::yes)) {
      problem.since = std::max(cordoned, failure->last_transition);
      pool->raw_object().cite(problem.evidence, "its pool, which dates this");
    }
  }
  if (cordoned)
    problem.remarks.push_back("It has been cordoned since " + format_time(*cordoned) + '.');
  diagnosis.problems.push_back(std::move(problem));
}

}  // namespace recount::release
