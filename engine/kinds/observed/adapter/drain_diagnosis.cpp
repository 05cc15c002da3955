// The rules of `recount why` for a drain or an eviction that a disruption budget blocks.
#include <algorithm>
#include <ranges>
#include <set>

#include <fmt/core.h>
#include <re2/re2.h>

#include "engine/capture/kube/object.hpp"
#include "engine/incident/query/links.hpp"
#include "engine/incident/why/changes.hpp"
#include "engine/kinds/observed/adapter/diagnosers.hpp"

namespace recount::observed {
namespace {

using namespace std::chrono_literals;
using namespace incident;
using capture::Json;

constexpr std::string_view budget_kind = "policy/PodDisruptionBudget";

std::optional<Time> cordon_time(const ResourceView& node, const RawObject& raw) {
  static const std::vector<std::string> field{"spec.unschedulable"};
  std::optional<Time> last;
  for (const ObjectChange& change : changes_of(node.cluster(), node.name())) {
    if (change.touches(field)) last = change.edit.stamp.known();
  }
  for (const Json taint : raw["spec"]["taints"].items()) {
    if (!last && taint["key"].text() == "node.kubernetes.io/unschedulable")
      last = taint["timeAdded"].time();
  }
  return last;
}

// The problem of a budget that keeps a Pod in place. A budget is sound in itself, so the request
// that it blocks is to blame, unless unhealthy Pods have used it up.
Problem blocked_eviction_problem(const ClusterView& cluster, const Name& budget_name,
                                 Duration grace_period) {
  Problem problem{.reason = "BlocksEviction",
                  .grace_period = grace_period,
                  .group_key = budget_name.name,
                  .blamed_resource = budget_name,
                  .impact = Impact::stalled,
                  .blames_last_change = false};
  const std::optional<ResourceView> budget = cluster.find(budget_name);
  if (!budget) return problem;
  const RawObject raw = budget->raw_object();
  const auto count = [&](const char* name) { return capture::read_count(raw["status"][name]); };
  problem.remarks.push_back(fmt::format("The budget requires {} healthy Pods, and has {} of {}.",
                                        count("desiredHealthy"), count("currentHealthy"),
                                        count("expectedPods")));
  if (count("desiredHealthy") >= count("expectedPods")) return problem;
  // A drain waits in the normal way while the Pod that it has evicted is being replaced.
  problem.grace_period = 10min;
  for (const Link& link : links_from(*budget)) {
    if (link.resource && link.resource->derived().health != Health::current)
      problem.explained_by.push_back(topmost_owner(*link.resource));
  }
  return problem;
}

// A drain leaves alone the Pods of DaemonSets, and those that have ended or are ending.
bool must_be_evicted(const RawObject& pod) {
  const std::string owner = capture::controller_of(pod.object())["kind"].scalar();
  return pod["status"]["phase"].text() == "Running" && !capture::is_deleting(pod.object()) &&
         owner != "DaemonSet" && owner != "Node";
}

// Whether the Node still has a Pod from before the cordon that no budget keeps there. A drain would
// have evicted it.
bool has_evictable_pod(const ResourceView& node, std::optional<Time> cordoned) {
  const auto allows_none = [](const ResourceView& budget) {
    return budget.raw_object()["status"]["disruptionsAllowed"].integer() == 0;
  };
  return std::ranges::any_of(
      node.cluster().pods_on(node.name().name), [&](const ResourceView& pod) {
        const RawObject raw = pod.raw_object();
        return must_be_evicted(raw) && !pod.may_be_stale() &&
               (!cordoned || creation_time(raw) < cordoned) &&
               std::ranges::none_of(linked_to(pod, budget_kind), allows_none);
      });
}

std::vector<ObjectArchive::Entry> refused_deletions(const ResourceView& pod) {
  std::vector<ObjectArchive::Entry> refusals;
  for (const auto& entry :
       pod.cluster().archive().observations_of(pod.name(), pod.cluster().last_record())) {
    if (entry.form == capture::Form::refused_delete && entry.sequence >= pod.incarnation())
      refusals.push_back(entry);
  }
  return refusals;
}

std::optional<Name> refusing_budget(const ResourceView& pod, const std::string& message) {
  static const RE2 named(R"(The (?:disruption )?budget (\S+) )", RE2::Latin1);
  if (std::string name; RE2::PartialMatch(message, named, &name))
    return make_name(budget_kind, pod.name().space, name);
  const std::vector<ResourceView> budgets = linked_to(pod, budget_kind);
  return budgets.empty() ? std::nullopt : std::optional(budgets.front().name());
}

}  // namespace

void diagnose_drain(const ResourceView& node, Diagnosis& diagnosis) {
  const RawObject raw = node.raw_object();
  if (!raw["spec"]["unschedulable"].is_true()) return;
  const std::vector<ResourceView> budgets = node.cluster().list(budget_kind);
  if (budgets.empty()) return;
  std::set<Name> pods;
  std::set<std::string> spaces;
  for (const ResourceView& pod : node.cluster().pods_on(node.name().name)) {
    if (!must_be_evicted(pod.raw_object())) continue;
    pods.insert(pod.name());
    spaces.insert(pod.name().space);
  }
  for (const ResourceView& budget : budgets) {
    if (!spaces.contains(budget.name().space) ||
        budget.raw_object()["status"]["disruptionsAllowed"].integer() != 0 || budget.may_be_stale())
      continue;
    const std::vector<Link> links = links_from(budget);
    const auto held =
        std::ranges::find_if(links, [&](const Link& link) { return pods.contains(link.target); });
    if (held == links.end()) continue;
    if (has_evictable_pod(node, cordon_time(node, raw))) {
      return diagnosis.notes.push_back(
          fmt::format("{} is cordoned but has not been drained, and {} would block a drain.",
                      kind_and_name(node.name()), to_string(budget.name())));
    }
    Problem problem = blocked_eviction_problem(node.cluster(), budget.name(), 5min);
    problem.message = fmt::format(
        "{} allows no disruption, so a drain cannot evict {} from {}, which is cordoned.",
        kind_and_name(budget.name()), kind_and_name(held->target), kind_and_name(node.name()));
    problem.since = cordon_time(node, raw);
    problem.impact_text = kind_and_name(node.name()) + " cannot be drained";
    problem.suspects = {{node.name(), {"spec.unschedulable"}}};
    diagnosis.is_final = true;
    diagnosis.problems.push_back(std::move(problem));
  }
}

void diagnose_eviction(const ResourceView& pod, Diagnosis& diagnosis) {
  const std::vector<ObjectArchive::Entry> refusals = refused_deletions(pod);
  if (refusals.empty() || pod.derived().health != Health::current) return;
  const ClusterView& cluster = pod.cluster();
  const RawObject last = cluster.archive().open(refusals.back());
  if (last->subresource != "eviction") return;
  const Name node_name{.kind = "Node", .name = pod.raw_object()["spec"]["nodeName"].scalar()};
  const std::optional<ResourceView> node = cluster.find(node_name);
  const bool is_cordoned = node && node->raw_object()["spec"]["unschedulable"].is_true();
  // A drain retries every few seconds. A longer pause means that it was given up or begun anew.
  constexpr Duration longest_pause = 10min;
  if (!is_cordoned &&
      (later_by(last->stamp.time, node ? 1min : longest_pause) < cluster.now.known()))
    return;
  auto first = refusals.end() - 1;
  while (first != refusals.begin() &&
         later_by(first[-1].stamp.time, longest_pause) >= first->stamp.time)
    --first;
  std::string message = last["message"].scalar();
  for (const Json cause : last["details"]["causes"].items())
    message += ' ' + cause["message"].scalar();
  const std::optional<Name> budget = refusing_budget(pod, message);
  Problem problem = budget ? blocked_eviction_problem(cluster, *budget, 2min)
                           : Problem{.reason = "EvictionRefused",
                                     .grace_period = 2min,
                                     .impact = Impact::stalled,
                                     .blames_last_change = false};
  problem.message =
      fmt::format("The eviction of {} by {} was refused {} times: {}", kind_and_name(pod.name()),
                  last->user, refusals.end() - first, message);
  problem.since = first->stamp.known();
  if (is_cordoned) {
    problem.impact_text = kind_and_name(node_name) + " cannot be drained";
    problem.suspects = {{node_name, {"spec.unschedulable"}}};
  }
  last.cite(problem.evidence, "the last refusal");
  diagnosis.is_final = true;
  diagnosis.problems.push_back(std::move(problem));
}

}  // namespace recount::observed
