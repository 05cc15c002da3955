// The rules of `recount why` for a Pod that the scheduler cannot place.
#include <algorithm>
#include <array>
#include <ranges>
#include <set>

#include <fmt/format.h>

#include "engine/capture/kube/field_path.hpp"
#include "engine/incident/query/links.hpp"
#include "engine/kinds/workload/adapter/diagnosis.hpp"
#include "engine/kinds/workload/adapter/owned_pods.hpp"

namespace recount::workload {
namespace {

using namespace incident;
using capture::Json;

bool says(const Problem& problem, std::string_view part) {
  return problem.message.find(part) != std::string::npos;
}

// The node selector, combined with each term of the required node affinity. A Node must match one.
std::vector<LabelSelector> node_selectors(Json spec) {
  LabelSelector plain;
  if (spec["nodeSelector"]) plain = read_label_selector(spec["nodeSelector"]);
  std::vector<LabelSelector> all;
  const Json required =
      spec["affinity"]["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"];
  for (const Json term : required["nodeSelectorTerms"].items()) {
    LabelSelector& selector = all.emplace_back(plain);
    if (term["matchExpressions"])
      std::ranges::copy(read_label_selector(term).requirements,
                        std::back_inserter(selector.requirements));
  }
  if (all.empty()) all.push_back(plain);
  return all;
}

bool fits_selectors(const std::vector<LabelSelector>& selectors, const RawObject& node) {
  const incident::Labels labels = incident::read_labels(node["metadata"]["labels"]);
  return std::ranges::any_of(selectors, [&](const auto& one) { return one.matches(labels); });
}

bool tolerates(Json spec, Json taint) {
  return taint["effect"].text() == "PreferNoSchedule" ||
         std::ranges::any_of(spec["tolerations"].items(), [&](Json toleration) {
           const auto agrees = [&](const char* field) {
             return toleration[field].text().empty() ||
                    toleration[field].text() == taint[field].text();
           };
           return agrees("key") && agrees("effect") &&
                  (toleration["operator"].text() == "Exists" ||
                   toleration["value"].scalar() == taint["value"].scalar());
         });
}

std::string list_few(const auto& texts) {
  constexpr std::size_t max_listed = 4;
  return fmt::format(
      "{}{}", fmt::join(texts | std::views::take(max_listed), ", "),
      texts.size() > max_listed ? fmt::format(" and {} more", texts.size() - max_listed) : "");
}

// Says which labels the Pod asks for, and suspects the Nodes of having lost them.
void explain_node_labels(const std::vector<LabelSelector>& selectors,
                         const std::vector<RawObject>& nodes, Problem& problem) {
  for (const LabelSelector::Requirement& wanted : selectors.front().requirements) {
    std::set<std::string> values;
    std::size_t matches = 0;
    for (const RawObject& node : nodes) {
      const Json labels = node["metadata"]["labels"];
      if (labels[wanted.key]) values.insert(labels[wanted.key].scalar());
      if (wanted.is_met_by(incident::read_labels(labels))) {
        ++matches;
      } else {
        problem.suspects.push_back(
            {node->name, {capture::append_key("metadata.labels", wanted.key)}});
      }
    }
    if (matches > 0) continue;
    std::string remark = fmt::format("Its node selector asks for {}{}{}.", wanted.key,
                                     wanted.relation == "In" ? "=" : ' ' + wanted.relation + ' ',
                                     fmt::join(wanted.values, " or "));
    if (!nodes.empty())
      remark += values.empty() ? " No Node in the capture has that label."
                               : " The Nodes in the capture have " + list_few(values) + '.';
    problem.remarks.push_back(std::move(remark));
  }
}

// Names the taints that keep the Pod off the Nodes that it selects.
void explain_taints(Json spec, const std::vector<RawObject>& nodes, Problem& problem) {
  std::map<std::string, std::vector<std::string>> nodes_by_obstacle;
  for (const RawObject& node : nodes) {
    if (node["spec"]["unschedulable"].is_true()) {
      nodes_by_obstacle["Cordoned"].push_back(kind_and_name(node->name));
      problem.suspects.push_back({node->name, {"spec.unschedulable"}});
    }
    for (const Json taint : node["spec"]["taints"].items()) {
      const std::string key = taint["key"].scalar();
      if (tolerates(spec, taint) || key == "node.kubernetes.io/unschedulable" ||
          key.starts_with("node-role.kubernetes.io/"))
        continue;
      const std::string value = taint["value"] ? '=' + taint["value"].scalar() : "";
      nodes_by_obstacle[fmt::format("With the taint {}{}:{}, which it does not tolerate", key,
                                    value, taint["effect"].text())]
          .push_back(kind_and_name(node->name));
      problem.suspects.push_back({node->name, {"spec.taints"}});
    }
  }
  for (const auto& [obstacle, names] : nodes_by_obstacle | std::views::take(3))
    problem.remarks.push_back(obstacle + ": " + list_few(names) + '.');
}

// The fields of a pod template that lead to each of the scheduler's complaints.
std::vector<std::string> scheduling_fields(const Problem& problem) {
  constexpr auto fields = std::to_array<std::pair<std::string_view, std::string_view>>({
      {"affinity/selector", ".nodeSelector"},
      {"affinity/selector", ".nodeAffinity"},
      {"taint", ".tolerations"},
      {"taint", ".nodeSelector"},
      {"Insufficient", ".resources.requests"},
      {"pod anti-affinity", ".podAntiAffinity"},
      {"pod affinity", ".podAffinity"},
      {"topology spread", ".topologySpreadConstraints"},
      {"free ports", ".hostPort"},
      {"olume", ".volumes"},
  });
  std::vector<std::string> found;
  for (const auto& [complaint, field] : fields) {
    if (says(problem, complaint)) found.emplace_back(field);
  }
  return found;
}

void add_scheduling_details(const ResourceView& pod, Problem& problem) {
  const RawObject raw = pod.raw_object();
  const ResourceView owner = topmost_owner(pod);
  problem.suspects = {{owner.name(), scheduling_fields(problem)}};
  problem.last_success = last_working_pod(owner, problem.since);
  std::vector<RawObject> nodes;
  for (const ResourceView& node : pod.cluster().list("/Node")) nodes.push_back(node.raw_object());
  const std::vector<LabelSelector> selectors = node_selectors(raw["spec"]);
  if (says(problem, "affinity/selector")) explain_node_labels(selectors, nodes, problem);
  std::erase_if(nodes, [&](const RawObject& node) { return !fits_selectors(selectors, node); });
  if (says(problem, "taint") || says(problem, "were unschedulable"))
    explain_taints(raw["spec"], nodes, problem);
  for (const Json container : raw["spec"]["containers"].items()) {
    for (const auto& [resource, amount] : container["resources"]["requests"].members()) {
      if (says(problem, fmt::format("Insufficient {}", resource)))
        problem.remarks.push_back(fmt::format("Container {} requests {}={}.",
                                              container["name"].text(), resource, amount.scalar()));
    }
  }
}

// The Nodes that the Pod selects, and that are tainted because they are unwell.
std::vector<ResourceView> unwell_nodes_for(const ResourceView& pod) {
  const std::vector<LabelSelector> selectors = node_selectors(pod.raw_object()["spec"]);
  std::vector<ResourceView> nodes = pod.cluster().list("/Node");
  std::erase_if(nodes, [&](const ResourceView& node) {
    const Status& status = node.reported();
    const bool is_unwell = (status.condition("Ready") != nullptr && !status.is_true("Ready")) ||
                           status.is_true("DiskPressure") || status.is_true("MemoryPressure") ||
                           status.is_true("PIDPressure") || status.is_true("NetworkUnavailable");
    return !is_unwell || !fits_selectors(selectors, node.raw_object());
  });
  return nodes;
}

}  // namespace

void explain_unschedulable(const ResourceView& pod, Problem& problem, Diagnosis& diagnosis) {
  // What follows is only about the Pods that could be evicted to make room.
  if (const std::size_t end = problem.message.find(" preemption: "); end != std::string::npos) {
    problem.message.resize(end);
    if (problem.message.ends_with(',')) problem.message.back() = '.';
  }
  // A full cluster is sound in itself, so the request that does not fit is to blame.
  problem.blames_last_change = std::ranges::any_of(
      std::array{"Insufficient", "Too many", "anti-affinity", "topology spread", "free ports",
                 "ReadWriteOncePod", "available persistent volumes"},
      [&](const char* complaint) { return says(problem, complaint); });
  if (says(problem, "unbound immediate")) problem.grace_period = startup_grace_period;
  for (const RawObject& event : distinct_events(pod)) {
    // The cluster autoscaler, or Karpenter, is adding a Node for the Pod.
    if (event["reason"].text() == "TriggeredScaleUp" || event["reason"].text() == "Nominated")
      problem.grace_period = std::chrono::minutes(10);
  }
  if (says(problem, "taint"))
    std::ranges::copy(unwell_nodes_for(pod), std::back_inserter(diagnosis.uses));
  if (!problem.blames_last_change && !says(problem, "olume")) {
    const RawObject raw = pod.raw_object();
    problem.is_shared = true;
    problem.group_key = problem.message + raw["spec"]["nodeSelector"].json() +
                        raw["spec"]["affinity"]["nodeAffinity"].json();
  }
  problem.add_details = [pod](Problem& detailed) { add_scheduling_details(pod, detailed); };
}

}  // namespace recount::workload
