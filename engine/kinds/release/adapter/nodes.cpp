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

constexpr auto npos = std::string_view::npos;
constexpr const char* update_failed = "MachineConfigDegraded";

std::string daemon_says(const Exhibit& node, const std::string& what) {
  return node["metadata"]["annotations"]["machineconfiguration.openshift.io/" + what].scalar();
}

// Its configuration is named "rendered-<pool>-<hash>".
std::string pool_of(const Exhibit& node) {
  constexpr std::string_view prefix = "rendered-";
  const std::string config = daemon_says(node, "desiredConfig");
  if (!config.starts_with(prefix)) return "";
  return config.substr(prefix.size(), config.rfind('-') - prefix.size());
}

std::optional<Time> cordoned_at(const Exhibit& node) {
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
  for (std::size_t at = text.find(after); at != npos; at = text.find(after, at + 1)) {
    const std::size_t name = text.substr(0, at).find_last_of(" \"") + 1;
    if (name == at || !text.substr(0, name).ends_with(before)) continue;
    const std::string_view words = text.substr(name - before.size());
    if (!found.empty()) found.back().words.remove_suffix(words.size());
    found.push_back({std::string(text.substr(name, at - name)), words});
  }
  return found;
}

void accuse(const Scene& scene, const Accusation& accusation, Trouble trouble,
            Diagnosis& diagnosis) {
  const Name name{.kind = "Node", .name = accusation.node};
  if (const std::optional<Subject> node = scene.find(name)) return diagnosis.leads.push_back(*node);
  trouble.weight = Weight::foundation;
  trouble.culprit = name;
  trouble.remarks = {"The Node is not in the capture: this is what others say of it."};
  diagnosis.troubles.push_back(std::move(trouble));
}

// Only a budget that is in the capture, with a Pod of its own on that Node.
void suspect_budgets(const Subject& node, Trouble& trouble) {
  for (const Subject& budget : node.scene().all("policy/PodDisruptionBudget")) {
    const Exhibit seen = budget.exhibit();
    const Json selector = seen["spec"]["selector"];
    if (seen["status"]["disruptionsAllowed"].integer() != 0 || !selector["matchLabels"] ||
        selector["matchExpressions"])
      continue;
    const auto is_held = [&](const Subject& pod) {
      const Exhibit its = pod.exhibit();
      return its["spec"]["nodeName"].text() == node.name().name &&
             std::ranges::all_of(selector["matchLabels"].members(), [&](const auto& label) {
               return its["metadata"]["labels"][label.first].scalar() == label.second.scalar();
             });
    };
    const std::vector<Subject> pods = node.scene().all("/Pod", budget.name().space);
    if (const auto held = std::ranges::find_if(pods, is_held); held != pods.end()) {
      trouble.remarks.push_back(fmt::format("{} allows no disruption, and covers its Pod {}.",
                                            to_string(budget.name()), held->name().name));
      seen.cite(trouble.evidence, to_string(budget.name()));
    }
  }
}

bool is_cluster_updating(const Scene& scene) {
  const auto version = scene.find(make_name(ClusterVersion::kind, "", "version"));
  return version && version->reported().is_true("Progressing");
}

}  // namespace

bool is_control_plane_node(Json node) {
  const Json labels = node["metadata"]["labels"];
  return labels["node-role.kubernetes.io/master"] ||
         labels["node-role.kubernetes.io/control-plane"];
}

void follow_blame(const Scene& scene, const Condition& condition, Diagnosis& diagnosis) {
  constexpr std::string_view not_ready = "\" not ready since ";
  constexpr std::size_t up_to_seconds = 19;
  for (const Accusation& one : accusations_in(condition.message, "node \"", not_ready)) {
    const std::string_view line = one.words.substr(0, one.words.find('\n'));
    const std::size_t time = std::min(line.find(not_ready), line.size()) + not_ready.size();
    accuse(scene, one,
           {.reason = "NotReady",
            .message = std::string(line),
            .since = parse_time(line.substr(std::min(time, line.size()), up_to_seconds))},
           diagnosis);
  }
  for (const Accusation& one : accusations_in(condition.message, "Node ", " is reporting: ")) {
    const std::string_view words = one.words.substr(0, one.words.find_last_not_of(", ") + 1);
    accuse(scene, one,
           {.reason = update_failed,
            .message = std::string(words),
            .since = condition.last_transition},
           diagnosis);
  }
}

void diagnose_pool(const Subject& pool, Diagnosis& diagnosis) {
  const Status& said = pool.reported();
  const Exhibit seen = pool.exhibit();
  const std::int64_t machines = capture::amount(seen["status"]["machineCount"]);
  const std::int64_t updated = capture::amount(seen["status"]["updatedMachineCount"]);
  const std::string progress = fmt::format("{} of {} Nodes are updated.", updated, machines);
  if (seen["spec"]["paused"].is_true() && machines > 0 &&
      (updated < machines || is_cluster_updating(pool.scene()))) {
    diagnosis.troubles.push_back(
        {.reason = "Paused",
         .message = fmt::format("The pool is paused, so its {} Nodes will not update.", machines),
         .weight = Weight::delay,
         .stands_alone = true});
  }
  if (const Condition* unrendered = condition_that(said, "RenderDegraded", Truth::yes)) {
    diagnosis.troubles.push_back(trouble_of(*unrendered));
    diagnosis.troubles.back().stands_alone = true;
    return;
  }
  const Condition* degraded = condition_that(said, "NodeDegraded", Truth::yes);
  if (degraded == nullptr) degraded = condition_that(said, "Degraded", Truth::yes);
  const Condition* updating = condition_that(said, "Updating", Truth::yes);
  if (degraded != nullptr) {
    diagnosis.troubles.push_back(trouble_of(*degraded));
    follow_blame(pool.scene(), *degraded, diagnosis);
  } else if (updating != nullptr) {
    // A large pool takes hours.
    diagnosis.troubles.push_back({.reason = "Updating",
                                  .message = progress,
                                  .since = updating->last_transition,
                                  .weight = Weight::delay,
                                  .patience = 1h * std::clamp<std::int64_t>(machines, 1, 48)});
  } else {
    return;
  }
  for (const Subject& node : pool.scene().all("/Node")) {
    if (pool_of(node.exhibit()) == pool.name().name) diagnosis.leads.push_back(node);
  }
}

void diagnose_node_update(const Subject& node, Diagnosis& diagnosis) {
  const Exhibit seen = node.exhibit();
  const std::string state = daemon_says(seen, "state");
  const std::optional<Time> cordoned = cordoned_at(seen);
  if (state == "Working") {
    diagnosis.troubles.push_back({.reason = "Updating",
                                  .message = "It is being drained or restarted.",
                                  .since = cordoned,
                                  .weight = Weight::delay,
                                  .patience = 1h});
  }
  if (state != "Degraded" && state != "Unreconcilable") return;
  Trouble trouble{.reason = update_failed,
                  .message = daemon_says(seen, "reason"),
                  .since = cordoned,
                  .weight = Weight::foundation};
  if (trouble.message.find("drain") != std::string::npos) suspect_budgets(node, trouble);
  // An annotation has no time of its own.
  if (const auto pool = node.scene().find(make_name(pool_kind, "", pool_of(seen)))) {
    if (const Condition* degraded = condition_that(pool->reported(), "NodeDegraded", Truth::yes)) {
      trouble.since = std::max(cordoned, degraded->last_transition);
      pool->exhibit().cite(trouble.evidence, "its pool, which dates this");
    }
  }
  if (cordoned)
    trouble.remarks.push_back("It has been cordoned since " + format_time(*cordoned) + '.');
  diagnosis.troubles.push_back(std::move(trouble));
}

}  // namespace recount::release
