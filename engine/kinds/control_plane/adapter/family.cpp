// Converts captured Machines and control planes into events for their state machines, and registers
// the control plane family with the command.
#include "engine/kinds/family.hpp"

#include <algorithm>
#include <ranges>

#include <fmt/format.h>

#include "engine/capture/kube/object.hpp"
#include "engine/kinds/control_plane/adapter/analysis.hpp"
#include "engine/kinds/control_plane/adapter/machine_config.hpp"
#include "engine/kinds/control_plane/adapter/status_detail.hpp"
#include "engine/kinds/control_plane/machine/counts.hpp"

namespace recount::control_plane {
namespace {

using capture::EncodedEvent;
using capture::event_for;
using capture::first_present;
using capture::Json;
using capture::ObservedObject;
using capture::read_count;

constexpr const char* core_group = "cluster.x-k8s.io";
constexpr const char* control_plane_group = "controlplane.cluster.x-k8s.io";

bool is_served_as_v1beta2(Json object) {
  return object["apiVersion"].text().ends_with("/v1beta2") || object["status"]["deprecated"];
}

// Whether the object is a v1beta2 object that was converted to v1beta1. The newest RKE2 provider
// leaves the older status fields empty in that case.
bool is_converted_view(Json object) {
  return object["kind"].text() == "RKE2ControlPlane" && object["status"]["v1beta2"];
}

std::string cluster_of(Json object) {
  return object["metadata"]["labels"]["cluster.x-k8s.io/cluster-name"].scalar();
}

std::optional<std::string> failure_of(Json object) {
  const Json status = first_present({object["status"]["deprecated"]["v1beta1"], object["status"]});
  if (const Json failure = first_present({status["failureMessage"], status["failureReason"]}))
    return failure.scalar();
  for (const auto& [type, entry] : capture::condition_entries(object)) {
    if (type == "Ready" && entry["severity"].text() == "Error") return entry["message"].scalar();
  }
  return std::nullopt;
}

std::optional<std::vector<Condition>> conditions_if_any(Json status) {
  return status["conditions"] ? std::optional(capture::read_status_conditions(status))
                              : std::nullopt;
}

ClusterMachine::Phase phase_of(Json status) {
  const auto known = from_name<ClusterMachine::Phase>(status["phase"].text());
  return known.value_or(status["nodeRef"] ? ClusterMachine::Phase::running
                                          : ClusterMachine::Phase::pending);
}

EncodedEvent observe_machine(const ObservedObject& observed) {
  const Json metadata = observed.object["metadata"];
  const Json status = observed.object["status"];
  const bool is_v1beta2 = is_served_as_v1beta2(observed.object);
  return event_for<ClusterMachine>(ClusterMachine::Observed{
      .recipe = read_machine_config(observed),
      .cluster = cluster_of(observed.object),
      .failure_domain = observed.object["spec"]["failureDomain"].scalar(),
      .created = metadata["creationTimestamp"].time(),
      .phase = phase_of(status),
      .conditions = conditions_if_any(is_v1beta2 ? status["deprecated"]["v1beta1"] : status),
      .v1beta2_conditions = is_v1beta2 ? capture::read_status_conditions(status)
                                       : conditions_if_any(status["v1beta2"]),
      .failure = failure_of(observed.object),
      .certificates_expire = status["certificatesExpiryDate"].time(),
      .is_marked_for_deletion = bool(metadata["annotations"]["cluster.x-k8s.io/delete-machine"]),
      .deleting = capture::is_deleting(observed.object)});
}

// Returns the control plane of a Machine. Any owner reference counts, not only the controlling one.
std::optional<Name> control_plane_of(Json machine) {
  for (const Json owner : machine["metadata"]["ownerReferences"].items()) {
    const std::string kind = owner["kind"].scalar();
    if (kind == "RKE2ControlPlane" || kind == "KubeadmControlPlane")
      return Name{control_plane_group, kind, machine["metadata"]["namespace"].scalar(),
                  owner["name"].scalar()};
  }
  return std::nullopt;
}

std::optional<Status> read_control_plane_status(Json object) {
  const Json status = object["status"];
  const Json block = is_converted_view(object) ? status["v1beta2"] : status;
  Status report{.generation = status["observedGeneration"].integer(),
                .conditions = capture::read_status_conditions(block)};
  if (report == Status() && !status["replicas"]) return std::nullopt;
  // A missing count means 0 in v1beta1, and unknown in v1beta2.
  const auto add = [&](Json from, const char* name, std::optional<Replicas> fallback) {
    const std::optional<Replicas> count = from[name].integer();
    if (capture::is_wrong_typed_number(from[name])) return;
    if (count || fallback) report.counts.emplace_back(name, count ? *count : *fallback);
  };
  if (is_served_as_v1beta2(object) || is_converted_view(object)) {
    add(status, "replicas", is_converted_view(object) ? std::optional(0) : std::nullopt);
    for (const char* name : {"upToDateReplicas", "readyReplicas", "availableReplicas"})
      add(block, name, std::nullopt);
  } else {
    for (const char* name : {"replicas", "updatedReplicas", "readyReplicas", "unavailableReplicas"})
      add(status, name, 0);
  }
  return report;
}

// In v1beta2, a control plane has failed if it was initialized and is not available any more.
std::optional<std::string> control_plane_failure(Json object, const Status& report,
                                                 bool initialized) {
  if (!is_served_as_v1beta2(object) && !is_converted_view(object)) return failure_of(object);
  const Condition* available = report.condition("Available");
  if (initialized && available != nullptr && available->status == Truth::no)
    return available->message;
  return report.is_true("Available") ? std::nullopt : failure_of(object);
}

detail::ReportedFields read_reported_fields(Json object) {
  const Json status = object["status"];
  const Status report = read_control_plane_status(object).value_or(Status());
  const auto count = [&](std::string_view name) {
    const std::optional<Replicas> value = report.count(name);
    return value ? std::optional(std::max<Replicas>(*value, 0)) : std::nullopt;
  };
  const bool initialized = status["initialized"].is_true() || status["ready"].is_true() ||
                           status["initialization"]["controlPlaneInitialized"].is_true();
  const Condition* resized = report.condition("Resized");
  return {.replicas = count("replicas").value_or(0),
          .updated = count(count("upToDateReplicas") ? "upToDateReplicas" : "updatedReplicas"),
          .ready = count("readyReplicas"),
          .is_current = !report.generation || report.generation >= capture::generation_of(object),
          .is_ready = status["ready"].is_true() ||
                      (initialized && (is_served_as_v1beta2(object) || is_converted_view(object))),
          .initialized = initialized,
          .resized = resized != nullptr ? std::optional(*resized) : std::nullopt,
          .failure = control_plane_failure(object, report, initialized)};
}

// Collects what the adapters need to know from other objects. A Cluster has its failure domains as
// a map in v1beta1, and as a list in v1beta2.
std::vector<capture::Fact> collect_facts(const Name& name, Json object) {
  if (name.kind != "Cluster" || name.group != core_group) return machine_config_facts(name, object);
  const Json all = object["status"]["failureDomains"];
  std::string domains;
  for (const auto& [domain, entry] : all.members()) {
    if (entry["controlPlane"].is_true()) domains += fmt::format("{}\n", domain);
  }
  for (const Json entry : all.items()) {
    if (entry["controlPlane"].is_true()) domains += entry["name"].scalar() + '\n';
  }
  return {{name, "failure domains", domains}, {name, "paused", object["spec"]["paused"].scalar()}};
}

std::optional<std::set<std::string>> declared_domains(const ObservedObject& observed,
                                                      const std::string& cluster) {
  const auto lines = observed.inventory.fact({core_group, "Cluster", observed.name.space, cluster},
                                             "failure domains");
  if (!lines) return std::nullopt;
  std::set<std::string> domains;
  for (const auto line : *lines | std::views::split('\n'))
    domains.emplace(line.begin(), line.end());
  domains.erase("");
  return domains;
}

ControlPlane::Spec read_spec(const ObservedObject& observed) {
  const Json spec = observed.object["spec"];
  const Json strategy = first_present({spec["rollout"]["strategy"], spec["rolloutStrategy"]});
  const Json owner = capture::controller_of(observed.object);
  ControlPlane::Spec result{
      .recipe = read_desired_config(observed),
      .replicas = capture::read_replicas(observed.object, 1).value_or(unknown_replicas),
      .max_surge = read_count(strategy["rollingUpdate"]["maxSurge"], 1),
      .cluster =
          owner["kind"].text() == "Cluster" ? owner["name"].scalar() : cluster_of(observed.object),
      .has_external_etcd = spec["kubeadmConfigSpec"]["clusterConfiguration"]["etcd"]["external"] ||
                           spec["serverConfig"]["externalDatastoreSecret"],
      .paused = is_marked_as_paused(observed.object),
      .rollout_after =
          first_present({spec["rollout"]["after"], spec["rolloutAfter"], spec["upgradeAfter"]})
              .time()};
  // A fact comes from the last version of the Cluster. In an audit log or a watch, that version
  // says nothing about earlier pauses, so the fact is used only for dumps.
  result.paused |=
      !observed.inventory.has_change_stream(core_group, "Cluster") &&
      observed.inventory.fact({core_group, "Cluster", observed.name.space, result.cluster},
                              "paused") == "true";
  result.failure_domains = declared_domains(observed, result.cluster);
  const Json before = first_present({spec["rollout"]["before"], spec["rolloutBefore"]});
  if (const Json days = before["certificatesExpiryDays"])
    result.renew_before = std::chrono::days(read_count(days));
  return result;
}

// Computes `Observed::machines_listed`. Machines of other owners in the same namespace do not show
// whether this control plane's Machines were captured.
std::optional<Replicas> machines_listed(const ObservedObject& observed) {
  const bool is_followed = observed.inventory.has_change_stream(core_group, "Machine");
  if (observed.origin == Origin::born && is_followed) return 0;
  if (!is_followed) return 1;  // a dump is imported with the Machines before their owner
  if (!observed.inventory.is_listed(core_group, "Machine")) return std::nullopt;
  const auto machines = observed.inventory.dependants(observed.name);
  return std::max<Replicas>(std::ranges::count(machines | std::views::values, false), 1);
}

EncodedEvent observe_control_plane(const ObservedObject& observed) {
  return event_for<ControlPlane>(ControlPlane::Observed{
      .spec = read_spec(observed),
      .generation = capture::generation_of(observed.object),
      .deleting = capture::is_deleting(observed.object),
      .is_v1beta2 = is_served_as_v1beta2(observed.object) || is_converted_view(observed.object),
      .machines_listed = machines_listed(observed),
      .claim = read_reported_fields(observed.object)});
}

capture::KindAdapter control_plane_adapter(std::string_view kind) {
  return {.group = control_plane_group,
          .kind = kind,
          .machine = &ControlPlane::definition,
          .on_object = observe_control_plane,
          .reported = read_control_plane_status,
          .on_deletion_started = [] { return event_for<ControlPlane>(DeletionStarted{}); },
          .on_scaled =
              [](std::optional<Replicas> to) {
                return event_for<ControlPlane>(ControlPlane::Scaled{to.value_or(unknown_replicas)});
              },
          .defaulted_numbers = {"spec.rolloutStrategy.rollingUpdate.maxSurge",
                                "spec.rollout.strategy.rollingUpdate.maxSurge", "status.replicas"}};
}

}  // namespace

bool is_marked_as_paused(Json object) {
  const auto has_condition = [](Json status) {
    const std::vector<Condition> conditions = capture::read_status_conditions(status);
    const Condition* paused = find_condition(conditions, "Paused");
    return paused != nullptr && paused->status == Truth::yes;
  };
  return object["metadata"]["annotations"]["cluster.x-k8s.io/paused"] ||
         has_condition(object["status"]) || has_condition(object["status"]["v1beta2"]);
}

kinds::Family family() {
  return {.adapters = {{.group = core_group,
                        .kind = "Machine",
                        .machine = &ClusterMachine::definition,
                        .on_object = observe_machine,
                        .reported = capture::read_reported_status,
                        .on_deletion_started =
                            [] { return event_for<ClusterMachine>(DeletionStarted{}); },
                        .has_ambiguous_kind = true,
                        .parent = control_plane_of,
                        .facts = collect_facts,
                        .compared_parts = config_parts()},
                       control_plane_adapter("RKE2ControlPlane"),
                       control_plane_adapter("KubeadmControlPlane")},
          .detailers = {incident::detailer<ControlPlane, control_plane_detail>()},
          .diagnosers = diagnosers(),
          .auditors = auditors()};
}

}  // namespace recount::control_plane
