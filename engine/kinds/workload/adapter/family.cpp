#include "engine/kinds/family.hpp"

#include <algorithm>
#include <charconv>
#include <limits>

#include <recount/kinds/deployment.hpp>
#include <recount/kinds/stateful_set.hpp>

#include "engine/capture/kube/object.hpp"
#include "engine/kinds/workload/adapter/analysis.hpp"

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

// These fields have 32 bits in the API, and no sum or product of them may overflow here.
constexpr std::int64_t largest = std::numeric_limits<std::int32_t>::max();
std::int64_t bounded(std::int64_t number) { return std::clamp<std::int64_t>(number, 0, largest); }

Labels read_labels(Json labels) {
  Labels::Map result;
  for (const auto& [key, value] : labels.members()) result.emplace(key, value.scalar());
  return Labels(result);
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

ChildVisibility sight_of(const ObservedObject& seen, const std::string& group,
                         const std::string& kind) {
  if ((seen.origin == Origin::born && seen.inventory.has_change_stream(group, kind)) ||
      seen.inventory.is_fully_listed(group, kind, seen.name.space))
    return ChildVisibility::complete;
  return seen.inventory.has_objects(group, kind, seen.name.space) ? ChildVisibility::assumed
                                                                  : ChildVisibility::none;
}

bool must_inherit(const ObservedObject& seen, ChildVisibility sight) {
  return sight == ChildVisibility::none || (seen.is_first && seen.origin == Origin::found);
}

std::optional<ReportedCounts> counts_if_blind(Json object, ChildVisibility sight) {
  if (sight != ChildVisibility::none) return std::nullopt;
  const Json status = object["status"];
  // Before Kubernetes 1.22 a StatefulSet had no availableReplicas.
  const bool ready_will_do = read_count(object["spec"]["minReadySeconds"]) == 0;
  const std::optional<Generation> observed = status["observedGeneration"].integer();
  return ReportedCounts{
      .replicas = read_count(status["replicas"]),
      .updated = read_count(status["updatedReplicas"]),
      .available = read_count(status["availableReplicas"],
                              ready_will_do ? read_count(status["readyReplicas"]) : 0),
      .up_to_date = observed >= capture::generation_of(object)};
}

std::optional<Failure> read_failure(Json object) {
  const Condition condition =
      capture::read_condition("", condition_entry(object, "ReplicaFailure"));
  if (condition.status != Truth::yes) return std::nullopt;
  return Failure{condition.reason, condition.message, condition.last_transition, true};
}

// Once a controller has written a status, the counts that it leaves out are 0.
std::optional<Status> read_report(Json object, std::initializer_list<std::string_view> counts) {
  const Json status = object["status"];
  Status report{.generation = status["observedGeneration"].integer(),
                .conditions = capture::read_conditions(object)};
  const bool written =
      report.generation > 0 || !report.conditions.empty() ||
      std::ranges::any_of(counts, [&](auto name) { return read_count(status[name]) > 0; });
  if (!written) return std::nullopt;
  for (const std::string_view name : counts) {
    report.counts.emplace_back(std::string(name), status[name].integer().value_or(0));
  }
  if (const auto pods = status["terminatingReplicas"].integer())
    report.counts.emplace_back("terminatingReplicas", *pods);
  return report;
}

// Pod

std::vector<Pod::Obstacle> read_obstacles(Json pod) {
  std::vector<Pod::Obstacle> obstacles;
  const auto add = [&](Json cause) {
    if (cause["reason"])
      obstacles.emplace_back(cause["reason"].scalar(), cause["message"].scalar());
  };
  add(pod["status"]);
  if (const Json scheduled = condition_entry(pod, "PodScheduled");
      capture::read_condition("", scheduled).status == Truth::no) {
    add(scheduled);
  }
  for (const std::string_view containers : {"initContainerStatuses", "containerStatuses"}) {
    for (const Json container : pod["status"][containers].items()) {
      const Json state = container["state"];
      add(state["waiting"]);
      if (state["terminated"]["exitCode"].integer().value_or(0) != 0) add(state["terminated"]);
    }
  }
  return obstacles;
}

Pod::Phase read_phase(Json pod) {
  return from_name<Pod::Phase>(pod["status"]["phase"].text()).value_or(Pod::Phase::unknown);
}

EncodedEvent observe_pod(const ObservedObject& seen) {
  const Json ready = condition_entry(seen.object, "Ready");
  return event_for<Pod>(Pod::Observed{
      .phase = read_phase(seen.object),
      .ready = ready ? std::optional(capture::read_condition("Ready", ready)) : std::nullopt,
      .deleting = capture::is_deleting(seen.object),
      .labels = read_labels(seen.object["metadata"]["labels"]),
      .obstacles = read_obstacles(seen.object)});
}

// Only a kubelet can confirm that its containers have stopped.
bool pod_lingers(Json pod) {
  return pod["spec"]["nodeName"] && !Pod::Summary{.phase = read_phase(pod)}.is_terminal() &&
         pod["spec"]["terminationGracePeriodSeconds"].integer() != 0;
}

// ReplicaSet

EncodedEvent observe_replica_set(const ObservedObject& seen) {
  const Json spec = seen.object["spec"];
  const ChildVisibility sight = sight_of(seen, "", "Pod");
  return event_for<ReplicaSet>(ReplicaSet::Observed{
      .spec = {.replicas = read_count(spec["replicas"], 1),
               .min_ready = seconds(read_count(spec["minReadySeconds"])),
               .selector = read_selector(spec["selector"]),
               .template_labels = read_labels(spec["template"]["metadata"]["labels"]),
               .pod_template = static_cast<TemplateId>(seen.template_hash)},
      .generation = capture::generation_of(seen.object),
      .created = seen.object["metadata"]["creationTimestamp"].time(),
      .labels = read_labels(seen.object["metadata"]["labels"]),
      .deleting = capture::is_deleting(seen.object),
      .sight = sight,
      .reported_failure = must_inherit(seen, sight) ? read_failure(seen.object) : std::nullopt,
      .reported_counts = counts_if_blind(seen.object, sight)});
}

// Deployment

Deployment::Share read_share(Json share) {
  const std::string text = share.scalar();
  std::int64_t value = 0;
  if (std::from_chars(text.data(), &text[text.size()], value).ec != std::errc()) return {};
  return {.value = bounded(value), .percent = text.ends_with('%')};
}

detail::ReportedConditions read_history(Json object) {
  const Json entry = condition_entry(object, "Progressing");
  const Condition condition = capture::read_condition("", entry);
  // A reason of another controller's, such as OpenShift's, goes by its status.
  ProgressReason otherwise = ProgressReason::absent;
  if (condition.status == Truth::yes) otherwise = ProgressReason::updated;
  if (condition.status == Truth::no) otherwise = ProgressReason::timed_out;
  const auto reason =
      condition.reason.empty() ? std::nullopt : from_name<ProgressReason>(condition.reason);
  return {
      .progress = {.reason = reason.value_or(otherwise),
                   .message = condition.message,
                   .updated = std::max(entry["lastUpdateTime"].time(), condition.last_transition),
                   .since = condition.last_transition,
                   .inherited = true},
      .failure = read_failure(object)};
}

EncodedEvent observe_deployment(const ObservedObject& seen) {
  const Json spec = seen.object["spec"];
  const Json rolling = spec["strategy"]["rollingUpdate"];
  const std::int64_t deadline = read_count(spec["progressDeadlineSeconds"], 600);
  const ChildVisibility sight =
      std::max(sight_of(seen, "apps", "ReplicaSet"), sight_of(seen, "", "Pod"));
  return event_for<Deployment>(Deployment::Observed{
      .spec = {.replicas = read_count(spec["replicas"], 1),
               .pod_template = static_cast<TemplateId>(seen.template_hash),
               .selector = read_selector(spec["selector"]),
               .recreate = spec["strategy"]["type"].text() == "Recreate",
               .max_surge = read_share(rolling["maxSurge"]),
               .max_unavailable = read_share(rolling["maxUnavailable"]),
               .progress_deadline =
                   deadline == largest ? std::nullopt : std::optional(seconds(deadline)),
               .paused = spec["paused"].is_true()},
      .generation = capture::generation_of(seen.object),
      .deleting = capture::is_deleting(seen.object),
      .sight = sight,
      .reported_history =
          must_inherit(seen, sight) ? std::optional(read_history(seen.object)) : std::nullopt,
      .reported_counts = counts_if_blind(seen.object, sight)});
}

// StatefulSet

EncodedEvent observe_stateful_set(const ObservedObject& seen) {
  const Json spec = seen.object["spec"];
  const ChildVisibility sight = sight_of(seen, "", "Pod");
  return event_for<StatefulSet>(StatefulSet::Observed{
      .spec = {.replicas = read_count(spec["replicas"], 1),
               .min_ready = seconds(read_count(spec["minReadySeconds"])),
               .selector = read_selector(spec["selector"]),
               .on_delete = spec["updateStrategy"]["type"].text() == "OnDelete",
               .partition = read_count(spec["updateStrategy"]["rollingUpdate"]["partition"]),
               .first_ordinal = read_count(spec["ordinals"]["start"]),
               .parallel = spec["podManagementPolicy"].text() == "Parallel"},
      .current_revision = seen.object["status"]["currentRevision"].scalar(),
      .update_revision = seen.object["status"]["updateRevision"].scalar(),
      .generation = capture::generation_of(seen.object),
      .deleting = capture::is_deleting(seen.object),
      .sight = sight,
      .reported_counts = counts_if_blind(seen.object, sight)});
}

template <class Kind>
EncodedEvent deletion_started() {
  return event_for<Kind>(DeletionStarted{});
}

template <class Kind>
EncodedEvent scaled(std::int64_t replicas) {
  return event_for<Kind>(Scaled{bounded(replicas)});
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
                        .reported = [](Json object) { return read_report(object, {}); },
                        .on_deletion_started = deletion_started<Pod>,
                        .has_grace_period = pod_lingers},
                       {.group = "apps",
                        .kind = "ReplicaSet",
                        .machine = &ReplicaSet::definition,
                        .on_object = observe_replica_set,
                        .reported =
                            [](Json object) {
                              return read_report(object, {"replicas", "fullyLabeledReplicas",
                                                          "readyReplicas", "availableReplicas"});
                            },
                        .on_deletion_started = deletion_started<ReplicaSet>,
                        .on_scaled = scaled<ReplicaSet>,
                        .on_create_refused = create_failed<ReplicaSet>,
                        .on_delete_refused =
                            [](std::string error) {
                              return event_for<ReplicaSet>(DeleteFailed{std::move(error)});
                            }},
                       {.group = "apps",
                        .kind = "Deployment",
                        .machine = &Deployment::definition,
                        .on_object = observe_deployment,
                        .reported =
                            [](Json object) {
                              return read_report(object,
                                                 {"replicas", "updatedReplicas", "readyReplicas",
                                                  "availableReplicas", "unavailableReplicas"});
                            },
                        .on_deletion_started = deletion_started<Deployment>,
                        .on_scaled = scaled<Deployment>,
                        .on_create_refused = create_failed<Deployment>},
                       {.group = "apps",
                        .kind = "StatefulSet",
                        .machine = &StatefulSet::definition,
                        .on_object = observe_stateful_set,
                        .reported =
                            [](Json object) {
                              return read_report(object,
                                                 {"replicas", "currentReplicas", "updatedReplicas",
                                                  "readyReplicas", "availableReplicas"});
                            },
                        .on_deletion_started = deletion_started<StatefulSet>,
                        .on_scaled = scaled<StatefulSet>}},
          .diagnosers = diagnosers(),
          .auditors = auditors(),
          .short_names = {{"deploy", "apps", "Deployment"},
                          {"po", "", "Pod"},
                          {"rs", "apps", "ReplicaSet"},
                          {"sts", "apps", "StatefulSet"}}};
}

}  // namespace recount::workload
