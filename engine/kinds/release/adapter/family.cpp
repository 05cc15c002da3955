// Defines the release family, and converts ClusterVersion and ClusterOperator objects into events.

#include "engine/kinds/family.hpp"

#include <algorithm>

#include <recount/kinds/cluster_version.hpp>

#include "engine/capture/kube/object.hpp"
#include "engine/kinds/release/adapter/analysis.hpp"
#include "engine/kinds/release/adapter/log_parser.hpp"
#include "engine/kinds/release/adapter/nodes.hpp"
#include "engine/kinds/release/adapter/payload_folder.hpp"
#include "engine/kinds/release/adapter/payload_planner.hpp"
#include "engine/kinds/release/adapter/status_detail.hpp"
#include "engine/kinds/release/adapter/user_inputs.hpp"

namespace recount::release {
namespace {

using capture::EncodedEvent;
using capture::event_for;
using capture::Json;
using CV = ClusterVersion;

constexpr std::string_view group = "config.openshift.io";

EncodedEvent observe_operator(const capture::ObservedObject& seen) {
  return event_for<ClusterOperator>(ClusterOperator::Observed{
      .conditions = capture::read_conditions(seen.object),
      .versions = read_versions(seen.object),
      .is_owned = std::ranges::any_of(
          seen.object["metadata"]["ownerReferences"].items(),
          [](Json owner) { return owner["kind"].text() == "ClusterVersion"; })});
}

Target read_target(Json update) {
  return {.version = update["version"].scalar(),
          .image = update["image"].scalar(),
          .force = update["force"].is_true()};
}

Settings read_settings(Json object) {
  Settings settings;
  for (const Json entry : object["spec"]["overrides"].items()) {
    if (!entry["unmanaged"].is_true()) continue;
    // Users often write an API version, such as "apps/v1", where the group belongs.
    const std::string api_version = entry["group"].scalar();
    settings.unmanaged.insert({api_version.substr(0, api_version.find('/')), entry["kind"].scalar(),
                               entry["namespace"].scalar(), entry["name"].scalar()});
  }
  const Json capabilities = object["status"]["capabilities"];
  for (const Json known : capabilities["knownCapabilities"].items())
    settings.disabled_capabilities.insert(known.scalar());
  for (const Json enabled : capabilities["enabledCapabilities"].items())
    settings.disabled_capabilities.erase(enabled.scalar());
  return settings;
}

EncodedEvent observe_version(const capture::ObservedObject& seen) {
  const Json status = seen.object["status"];
  detail::VersionObserved observed{.generation = capture::generation_of(seen.object),
                                   .settings = read_settings(seen.object),
                                   .desired = read_target(status["desired"]),
                                   .conditions = capture::read_conditions(seen.object)};
  if (const Json update = seen.object["spec"]["desiredUpdate"])
    observed.requested = read_target(update);
  for (const Json entry : status["history"].items()) {
    observed.history.push_back({.version = entry["version"].scalar(),
                                .image = entry["image"].scalar(),
                                .is_completed = entry["state"].text() == "Completed",
                                .started = entry["startedTime"].time(),
                                .ended = entry["completionTime"].time(),
                                .accepted_risks = entry["acceptedRisks"].scalar()});
  }
  for (const auto& [name, is_creation_captured] : seen.inventory.dependants(seen.name))
    observed.operators.emplace(name.name, is_creation_captured);
  return event_for<CV>(observed);
}

// Handles both a line of the cluster-version operator's log and a user input.
std::vector<EncodedEvent> on_log(capture::CaptureType source, Json body) {
  if (source == capture::CaptureType::log) return parse_log_message(body["text"].text());
  return {event_for_user_input(body)};
}

// Passes on the other objects that a sync pass depends on: the run-level labels of Namespaces, and
// the conditions of Deployments and Jobs.
std::optional<EncodedEvent> on_related(const Name& name, Json object) {
  if (is_of_kind(name, "/Namespace"))
    return event_for<CV>(CV::NamespaceObserved{name.name, run_level_label_of(object)});
  if (!is_of_kind(name, "apps/Deployment") && !is_of_kind(name, "batch/Job")) return std::nullopt;
  CV::WorkloadObserved seen{.workload = name};
  for (const Condition& condition : capture::read_conditions(object))
    seen.conditions.push_back({condition.type, condition.status, condition.reason});
  return event_for<CV>(seen);
}

std::optional<capture::ClusterFingerprint> cluster_fingerprint(const Name& name, Json object) {
  using enum capture::ClusterFingerprint::Basis;
  const Json metadata = object["metadata"];
  if (name == cluster_version_name()) return {{cluster_uid, metadata["uid"].scalar()}};
  if (is_of_kind(name, ClusterOperator::kind)) {
    for (const Json owner : metadata["ownerReferences"].items()) {
      if (owner["kind"].text() == "ClusterVersion") return {{cluster_uid, owner["uid"].scalar()}};
    }
  }
  if (name.kind == "MachineConfigPool" && name.name == "master") return {{created_at_install}};
  if (is_of_kind(name, "/Node") && is_control_plane_node(object)) return {{long_lived}};
  return std::nullopt;
}

}  // namespace

kinds::Family family() {
  return {.adapters = {{.group = group,
                        .kind = "ClusterOperator",
                        .machine = &ClusterOperator::definition,
                        .on_object = observe_operator,
                        .reported = capture::read_reported_status,
                        .parent =
                            [](Json /*object*/) { return std::optional(cluster_version_name()); }},
                       {.group = group,
                        .kind = "ClusterVersion",
                        .machine = &CV::definition,
                        .on_object = observe_version,
                        .reported = capture::read_reported_status,
                        .cluster_fingerprint = cluster_fingerprint,
                        .singleton_name = "version",
                        .on_log = on_log,
                        .on_related = on_related}},
          .detailers = {incident::detailer<CV, cluster_version_detail>(),
                        incident::detailer<ClusterOperator, cluster_operator_detail>()},
          .diagnosers = diagnosers(),
          .auditors = auditors(),
          .read_user_inputs = read_user_inputs,
          .plan_payload = plan_payload};
}

}  // namespace recount::release
