// Reads provisioning requests and their children, under all the names that they have had.
#include "engine/kinds/family.hpp"

#include "engine/capture/kube/object.hpp"
#include "engine/kinds/provisioning/adapter/analysis.hpp"
#include "engine/kinds/provisioning/adapter/child_links.hpp"
#include "engine/kinds/provisioning/adapter/cluster_template.hpp"
#include "engine/kinds/provisioning/adapter/status_detail.hpp"

namespace recount::provisioning {
namespace {

using capture::EncodedEvent;
using capture::event_for;
using capture::Json;
using capture::KindAdapter;
using capture::ObservedObject;

EncodedEvent observe_hardware(const ObservedObject& seen) {
  return event_for<Hardware>(Hardware::Observed{
      .conditions = capture::read_conditions(seen.object),
      .transaction = seen.object["spec"]["configTransactionId"].integer().value_or(0),
      .observed_transaction =
          seen.object["status"]["observedConfigTransactionId"].integer().value_or(0),
      .deleting = capture::is_deleting(seen.object)});
}

EncodedEvent observe_instance(const ObservedObject& seen) {
  return event_for<ClusterInstance>(
      ClusterInstance::Observed{.conditions = capture::read_conditions(seen.object),
                                .deleting = capture::is_deleting(seen.object)});
}

Policy::Observed read_policy(Json compliant, Json remediation) {
  return {.compliance =
              from_name<Policy::Compliance>(compliant.text()).value_or(Policy::Compliance::unknown),
          .remediation = from_name<Policy::Remediation>(capture::lower_case(remediation.text()))
                             .value_or(Policy::Remediation::unset)};
}

EncodedEvent observe_policy(const ObservedObject& seen) {
  Policy::Observed policy =
      read_policy(seen.object["status"]["compliant"], seen.object["spec"]["remediationAction"]);
  policy.is_root = is_root_policy(seen.object);
  return event_for<Policy>(policy);
}

EncodedEvent observe_cluster(const ObservedObject& seen) {
  const Status status{.conditions = capture::read_conditions(seen.object)};
  return event_for<ManagedCluster>(
      ManagedCluster::Observed{.is_accepted = status.is_true("HubAcceptedManagedCluster"),
                               .has_joined = status.is_true("ManagedClusterJoined"),
                               .is_available = status.is_true("ManagedClusterConditionAvailable"),
                               .is_ztp_done = bool(seen.object["metadata"]["labels"]["ztp-done"]),
                               .deleting = capture::is_deleting(seen.object)});
}

std::optional<Stage> stage_of(std::string_view type) {
  if (type == "ClusterRequestValidated") return Stage::validation;
  if (type == "HardwareTemplateRendered") return Stage::hardware_rendering;
  return from_name<Stage>(type);
}

Standing read_standing(Json request) {
  const Json summary = request["status"]["provisioningStatus"];
  const Json phase =
      capture::first_present({summary["provisioningPhase"], summary["provisioningState"]});
  const Json record = cluster_record(request);
  Standing standing{.phase = from_name<Phase>(phase.text()).value_or(Phase::none),
                    .details = summary["provisioningDetails"].scalar(),
                    .installing_since = record["clusterProvisionStartedAt"].time(),
                    .non_compliant_since = record["nonCompliantAt"].time(),
                    .fulfilled_nodes = record["fulfilledNodeCount"].integer()};
  if (record["ztpStatus"]) standing.is_ztp_done = record["ztpStatus"].text() == "ZTP Done";
  for (const Condition& condition : capture::read_conditions(request)) {
    if (const auto stage = stage_of(condition.type)) standing.conditions[*stage] = condition;
  }
  return standing;
}

EncodedEvent observe_request(const ObservedObject& seen) {
  const Json status = seen.object["status"];
  const Name policy = make_name(Policy::kind, "", "");
  Request::Observed observed{
      .spec = spec_of(seen),
      .generation = capture::generation_of(seen.object),
      .deleting = capture::is_deleting(seen.object),
      .sees_all_policies = seen.origin == Origin::born &&
                           seen.inventory.has_change_stream(policy.group, policy.kind),
      .observed_generation = status["observedGeneration"].integer(),
      .reported = read_standing(seen.object),
      .cluster = cluster_record(seen.object)["name"].scalar()};
  for (const Json entry :
       capture::first_present({status["extensions"]["policies"], status["policies"]}).items()) {
    observed.policies[entry["policyNamespace"].scalar() + '.' + entry["policyName"].scalar()] =
        read_policy(entry["compliant"], entry["remediationAction"]);
  }
  return event_for<Request>(observed);
}

template <class Kind>
KindAdapter reading_of(std::string_view kind, EncodedEvent (*observed)(const ObservedObject&)) {
  const std::size_t slash = kind.find('/');
  KindAdapter reading{.group = kind.substr(0, slash),
                      .kind = kind.substr(slash + 1),
                      .machine = &Kind::definition,
                      .on_object = observed,
                      .reported = capture::read_reported_status,
                      .has_ambiguous_kind = true};
  if constexpr (Kind::Events::template has<DeletionStarted>)
    reading.on_deletion_started = [] { return event_for<Kind>(DeletionStarted{}); };
  return reading;
}

}  // namespace

kinds::Family family() {
  std::vector<KindAdapter> readings;
  for (const std::string_view kind : std::initializer_list<std::string_view>{
           Request::kind, "o2ims.provisioning.oran.org/ProvisioningRequest",
           "o2ims.oran.openshift.io/ProvisioningRequest", "o2ims.oran.openshift.io/ClusterRequest",
           Request::kind_of_2024}) {
    KindAdapter& request = readings.emplace_back(reading_of<Request>(kind, observe_request));
    request.children = children_of_request;
    request.facts = template_facts;
  }
  for (const std::string_view kind : std::initializer_list<std::string_view>{
           Hardware::kind, "plugins.clcm.openshift.io/NodeAllocationRequest",
           "o2ims-hardwaremanagement.oran.openshift.io/NodeAllocationRequest",
           "o2ims-hardwaremanagement.oran.openshift.io/NodePool",
           "hardwaremanagement.oran.openshift.io/NodePool"}) {
    KindAdapter& hardware = readings.emplace_back(reading_of<Hardware>(kind, observe_hardware));
    hardware.parent = request_of;
    hardware.aliases = aliases_of_hardware;
  }
  readings.emplace_back(reading_of<ClusterInstance>(ClusterInstance::kind, observe_instance))
      .parent = request_of;
  readings.emplace_back(reading_of<Policy>(Policy::kind, observe_policy)).aliases =
      aliases_of_policy;
  readings.push_back(reading_of<ManagedCluster>(ManagedCluster::kind, observe_cluster));
  return {.adapters = readings,
          .detailers = {incident::detailer<Request, detail_of>()},
          .diagnosers = diagnosers(),
          .auditors = auditors(),
          .short_names = {{"mcl", "cluster.open-cluster-management.io", "ManagedCluster"},
                          {"nar", "clcm.openshift.io", "NodeAllocationRequest"},
                          {"oranpr", "clcm.openshift.io", "ProvisioningRequest"},
                          {"oranpr", "o2ims.provisioning.oran.org", "ProvisioningRequest"},
                          {"plc", "policy.open-cluster-management.io", "Policy"}}};
}

}  // namespace recount::provisioning
