// Converts captured Pods, ReplicaSets, Deployments and StatefulSets into events for their machines,
// and registers the workload family with the command.
#include "engine/kinds/family.hpp"

#include <algorithm>
#include <charconv>
#include <limits>

#include <recount/kinds/deployment.hpp>
#include <recount/kinds/stateful_set.hpp>

#include "engine/capture/kube/object.hpp"
#include "engine/kinds/workload/adapter/analysis.hpp"
#include "engine/kinds/workload/adapter/pod_observation.hpp"
#include "engine/kinds/workload/adapter/pod_template.hpp"
#include "engine/kinds/workload/adapter/terminating_count.hpp"
#include "engine/kinds/workload/machine/unknown_count.hpp"

namespace recount::workload {
namespace {

using capture::condition_entry;
using capture::EncodedEvent;
using capture::event_for;
using capture::Json;
using capture::ObservedObject;
using capture::read_count;
using detail::ChildVisibility;
using detail::ProgressReason;
using detail::ReportedCounts;
using std::chrono::seconds;

// Replica counts have 32 bits in the Kubernetes API. Clamping them to that range keeps their sums
// and products from overflowing.
constexpr std::int64_t max_int32 = std::numeric_limits<std::int32_t>::max();
std::int64_t clamp_to_int32(std::int64_t number) {
  return std::clamp<std::int64_t>(number, 0, max_int32);
}

Replicas desired_replicas(Json object) {
  return capture::read_replicas(object, 1).value_or(unknown_count);
}

bool has_wrong_typed_count(Json status) {
  bool found = false;
  status.each_member([&](std::string_view key, Json value) {
    found |=
        (key == "replicas" || key.ends_with("Replicas")) && capture::is_wrong_typed_number(value);
  });
  return found;
}

Selector read_selector(Json selector) {
  Selector result{.labels = read_labels(selector["matchLabels"])};
  for (const Json expression : selector["matchExpressions"].items()) {
    const auto test = from_name<Selector::Operator>(expression["operator"].text());
    auto& requirement = result.requirements.emplace_back(expression["key"].scalar(),
                                                         test.value_or(Selector::Operator::in));
    for (const Json value : expression["values"].items())
      requirement.values.push_back(value.scalar());
  }
  return result;
}

// An audit log alone never shows the children that nobody wrote to while it ran.
ChildVisibility child_visibility(const ObservedObject& observed, const std::string& group,
                                 const std::string& kind) {
  const capture::Inventory& inventory = observed.inventory;
  if (inventory.audit_coverage().misses_children(observed.observation, group, kind))
    return ChildVisibility::none;
  if ((observed.origin == Origin::born && inventory.has_change_stream(group, kind)) ||
      inventory.is_fully_listed(group, kind, observed.name.space))
    return ChildVisibility::complete;
  return inventory.has_listed_objects(group, kind, observed.name.space) ? ChildVisibility::assumed
                                                                        : ChildVisibility::none;
}

// Whether the conditions must be copied from the reported status, because the capture does not show
// the Pods or the history that they would be derived from.
bool needs_reported_conditions(const ObservedObject& observed, ChildVisibility visibility) {
  return !observed.observation.has_outdated_status() &&
         (visibility == ChildVisibility::none ||
          observed.inventory.audit_coverage().log_misses_children("", "Pod", observed.name.space) ||
          (observed.is_first && observed.origin == Origin::found));
}

std::optional<ReportedCounts> reported_counts_if_pods_unseen(const ObservedObject& observed,
                                                             ChildVisibility visibility) {
  if (visibility != ChildVisibility::none || observed.observation.has_outdated_status())
    return std::nullopt;
  const Json object = observed.object;
  const Json status = object["status"];
  if (has_wrong_typed_count(status)) return ReportedCounts{.replicas = unknown_count};
  // Before Kubernetes 1.22, a StatefulSet had no availableReplicas. Without minReadySeconds,
  // readyReplicas has the same value.
  const bool ready_implies_available = read_count(object["spec"]["minReadySeconds"]) == 0;
  const std::optional<Generation> observed_generation = status["observedGeneration"].integer();
  return ReportedCounts{
      .replicas = read_count(status["replicas"]),
      .updated = read_count(status["updatedReplicas"]),
      .available = read_count(status["availableReplicas"],
                              ready_implies_available ? read_count(status["readyReplicas"]) : 0),
      .up_to_date = observed_generation >= capture::generation_of(object)};
}

std::optional<Failure> read_failure(Json object) {
  const Condition condition =
      capture::read_condition("", condition_entry(object, "ReplicaFailure"));
  if (condition.status != Truth::yes) return std::nullopt;
  return Failure{condition.reason, condition.message, condition.last_transition, true};
}

// Returns nullopt until a controller has written a status. After that, a missing count means 0. If
// a count has the wrong type, all are left out, so that it is not taken for 0.
std::optional<Status> read_status_with_counts(Json object,
                                              std::initializer_list<std::string_view> counts) {
  const Json status = object["status"];
  Status report{.generation = status["observedGeneration"].integer(),
                .conditions = capture::read_conditions(object)};
  const bool has_status =
      report.generation > 0 || !report.conditions.empty() ||
      std::ranges::any_of(counts, [&](auto name) { return read_count(status[name]) > 0; });
  if (!has_status) return std::nullopt;
  if (counts.size() > 0 && has_wrong_typed_count(status)) return report;
  for (const std::string_view name : counts) {
    report.counts.emplace_back(std::string(name), status[name].integer().value_or(0));
  }
  if (const auto pods = status["terminatingReplicas"].integer())
    report.counts.emplace_back("terminatingReplicas", *pods);
  return report;
}

// ReplicaSet

EncodedEvent observe_replica_set(const ObservedObject& observed) {
  const Json spec = observed.object["spec"];
  const ChildVisibility visibility = child_visibility(observed, "", "Pod");
  return event_for<ReplicaSet>(ReplicaSet::Observed{
      .spec = {.replicas = desired_replicas(observed.object),
               .min_ready = seconds(read_count(spec["minReadySeconds"])),
               .selector = read_selector(spec["selector"]),
               .template_labels = read_labels(spec["template"]["metadata"]["labels"]),
               .pod_template = template_id(observed)},
      .generation = capture::generation_of(observed.object),
      .created = observed.object["metadata"]["creationTimestamp"].time(),
      .labels = read_labels(observed.object["metadata"]["labels"]),
      .deleting = capture::is_deleting(observed.object),
      .sight = visibility,
      .reported_failure = needs_reported_conditions(observed, visibility)
                              ? read_failure(observed.object)
                              : std::nullopt,
      .reported_counts = reported_counts_if_pods_unseen(observed, visibility),
      .revision = revision_annotation(observed.object).integer()});
}

// Deployment

Deployment::Share read_share(Json share) {
  const std::string text = share.scalar();
  std::int64_t value = 0;
  if (std::from_chars(text.data(), &text[text.size()], value).ec != std::errc()) return {};
  return {.value = clamp_to_int32(value), .percent = text.ends_with('%')};
}

detail::ReportedConditions read_reported_conditions(Json object) {
  const Json entry = condition_entry(object, "Progressing");
  const Condition condition = capture::read_condition("", entry);
  // Another controller, such as OpenShift's, may use a reason that is unknown here. The condition's
  // status then selects the closest known reason.
  ProgressReason fallback = ProgressReason::absent;
  if (condition.status == Truth::yes) fallback = ProgressReason::updated;
  if (condition.status == Truth::no) fallback = ProgressReason::timed_out;
  const auto reason =
      condition.reason.empty() ? std::nullopt : from_name<ProgressReason>(condition.reason);
  return {
      .progress = {.reason = reason.value_or(fallback),
                   .message = condition.message,
                   .updated = std::max(entry["lastUpdateTime"].time(), condition.last_transition),
                   .since = condition.last_transition,
                   .inherited = true},
      .failure = read_failure(object)};
}

EncodedEvent observe_deployment(const ObservedObject& observed) {
  const Json spec = observed.object["spec"];
  const Json rolling = spec["strategy"]["rollingUpdate"];
  const std::int64_t deadline = read_count(spec["progressDeadlineSeconds"], 600);
  const ChildVisibility visibility = std::max(child_visibility(observed, "apps", "ReplicaSet"),
                                              child_visibility(observed, "", "Pod"));
  std::optional<detail::ReportedConditions> history;
  if (needs_reported_conditions(observed, visibility)) {
    history = read_reported_conditions(observed.object);
  } else if (observed.observation.has_outdated_status()) {
    history.emplace();
  }
  return event_for<Deployment>(Deployment::Observed{
      .spec = {.replicas = desired_replicas(observed.object),
               .pod_template = template_id(observed),
               .selector = read_selector(spec["selector"]),
               .recreate = spec["strategy"]["type"].text() == "Recreate",
               .max_surge = read_share(rolling["maxSurge"]),
               .max_unavailable = read_share(rolling["maxUnavailable"]),
               .progress_deadline =
                   deadline == max_int32 ? std::nullopt : std::optional(seconds(deadline)),
               .paused = spec["paused"].is_true()},
      .generation = capture::generation_of(observed.object),
      .deleting = capture::is_deleting(observed.object),
      .sight = visibility,
      .reported_history = history,
      .reported_counts = reported_counts_if_pods_unseen(observed, visibility)});
}

// StatefulSet

EncodedEvent observe_stateful_set(const ObservedObject& observed) {
  const Json spec = observed.object["spec"];
  const ChildVisibility visibility = child_visibility(observed, "", "Pod");
  return event_for<StatefulSet>(StatefulSet::Observed{
      .spec = {.replicas = desired_replicas(observed.object),
               .min_ready = seconds(read_count(spec["minReadySeconds"])),
               .selector = read_selector(spec["selector"]),
               .on_delete = spec["updateStrategy"]["type"].text() == "OnDelete",
               .partition = read_count(spec["updateStrategy"]["rollingUpdate"]["partition"]),
               .first_ordinal = read_count(spec["ordinals"]["start"]),
               .parallel = spec["podManagementPolicy"].text() == "Parallel"},
      .current_revision = observed.object["status"]["currentRevision"].scalar(),
      .update_revision = observed.object["status"]["updateRevision"].scalar(),
      .generation = capture::generation_of(observed.object),
      .deleting = capture::is_deleting(observed.object),
      .sight = visibility,
      .reported_counts = reported_counts_if_pods_unseen(observed, visibility)});
}

// From Kubernetes 1.23 on, a StatefulSet has availableReplicas even if that is 0. Before 1.22 it
// never has it, so a missing availableReplicas is unknown.
std::optional<Status> read_stateful_set_status(Json object) {
  std::optional<Status> report = read_status_with_counts(
      object,
      {"replicas", "currentReplicas", "updatedReplicas", "readyReplicas", "availableReplicas"});
  if (report && !object["status"]["availableReplicas"] && report->count("readyReplicas") > 0)
    std::erase(report->counts, Count{"availableReplicas", 0});
  return report;
}

template <class Kind>
EncodedEvent deletion_started() {
  return event_for<Kind>(DeletionStarted{});
}

template <class Kind>
EncodedEvent scaled(std::optional<Replicas> replicas) {
  return event_for<Kind>(Scaled{replicas.value_or(unknown_count)});
}

template <class Kind>
EncodedEvent create_failed(std::string error) {
  return event_for<Kind>(CreateFailed{std::move(error)});
}

}  // namespace

kinds::Family family() {
  return {.adapters = {{.kind = "Pod",
                        .machine = &Pod::definition,
                        .on_object = observe_pod,
                        .reported = [](Json object) { return read_status_with_counts(object, {}); },
                        .on_deletion_started = deletion_started<Pod>,
                        .has_grace_period = pod_has_grace_period},
                       {.group = "apps",
                        .kind = "ReplicaSet",
                        .machine = &ReplicaSet::definition,
                        .on_object = observe_replica_set,
                        .reported =
                            [](Json object) {
                              return read_status_with_counts(
                                  object, {"replicas", "fullyLabeledReplicas", "readyReplicas",
                                           "availableReplicas"});
                            },
                        .on_deletion_started = deletion_started<ReplicaSet>,
                        .on_scaled = scaled<ReplicaSet>,
                        .on_create_refused = create_failed<ReplicaSet>,
                        .on_delete_refused =
                            [](std::string error) {
                              return event_for<ReplicaSet>(DeleteFailed{std::move(error)});
                            },
                        .defaulted_numbers = {"spec.minReadySeconds"}},
                       {.group = "apps",
                        .kind = "Deployment",
                        .machine = &Deployment::definition,
                        .on_object = observe_deployment,
                        .reported =
                            [](Json object) {
                              return read_status_with_counts(
                                  object, {"replicas", "updatedReplicas", "readyReplicas",
                                           "availableReplicas", "unavailableReplicas"});
                            },
                        .on_deletion_started = deletion_started<Deployment>,
                        .on_scaled = scaled<Deployment>,
                        .on_create_refused = create_failed<Deployment>,
                        .defaulted_numbers = {"spec.progressDeadlineSeconds",
                                              "spec.strategy.rollingUpdate.maxSurge",
                                              "spec.strategy.rollingUpdate.maxUnavailable"},
                        .compared_parts = pod_template_part()},
                       {.group = "apps",
                        .kind = "StatefulSet",
                        .machine = &StatefulSet::definition,
                        .on_object = observe_stateful_set,
                        .reported = read_stateful_set_status,
                        .on_deletion_started = deletion_started<StatefulSet>,
                        .on_scaled = scaled<StatefulSet>,
                        .defaulted_numbers = {"spec.minReadySeconds", "spec.ordinals.start",
                                              "spec.updateStrategy.rollingUpdate.partition"}}},
          .detailers = {{.machine = &ReplicaSet::definition, .refine = add_terminating_count},
                        {.machine = &Deployment::definition, .refine = add_terminating_count}},
          .diagnosers = diagnosers(),
          .auditors = auditors()};
}

}  // namespace recount::workload
