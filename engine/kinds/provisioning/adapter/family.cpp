// Turns captured provisioning requests and their children into events. Each kind is registered
// under every API group and name that it has had.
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

EncodedEvent observe_hardware(const ObservedObject& observed) {
  return event_for<Hardware>(Hardware::Observed{
      .conditions = capture::read_conditions(observed.object),
      .transaction = observed.object["spec"]["configTransactionId"].integer().value_or(0),
      .observed_transaction =
          observed.object["status"]["observedConfigTransactionId"].integer().value_or(0),
      .deleting = capture::is_deleting(observed.object)});
}

EncodedEvent observe_instance(const ObservedObject& observed) {
  return event_for<ClusterInstance>(
      ClusterInstance::Observed{.conditions = capture::read_conditions(observed.object),
                                .deleting = capture::is_deleting(observed.object)});
}

Policy::Observed read_policy(Json compliant, Json remediation) {
  return {.compliance =
              from_name<Policy::Compliance>(compliant.text()).value_or(Policy::Compliance::unknown),
          .remediation = from_name<Policy::Remediation>(capture::lower_case(remediation.text()))
                             .value_or(Policy::Remediation::unset)};
}

EncodedEvent observe_policy(const ObservedObject& observed) {
  Policy::Observed policy = read_policy(observed.object["status"]["compliant"],
                                        observed.object["spec"]["remediationAction"]);
  policy.is_root = is_root_policy(observed.object);
  return event_for<Policy>(policy);
}

EncodedEvent observe_cluster(const ObservedObject& observed) {
  const Status status{.conditions = capture::read_conditions(observed.object)};
  return event_for<ManagedCluster>(ManagedCluster::Observed{
      .is_accepted = status.is_true("HubAcceptedManagedCluster"),
      .has_joined = status.is_true("ManagedClusterJoined"),
      .is_available = status.is_true("ManagedClusterConditionAvailable"),
      .is_ztp_done = bool(observed.object["metadata"]["labels"]["ztp-done"]),
      .deleting = capture::is_deleting(observed.object)});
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
  const Json details = cluster_details(request);
  Standing standing{
      .phase = from_name<Phase>(capture::lower_case(phase.text())).value_or(Phase::none),
      .details = summary["provisioningDetails"].scalar(),
      .installing_since = details["clusterProvisionStartedAt"].time(),
      .non_compliant_since = details["nonCompliantAt"].time(),
      .fulfilled_nodes = details["fulfilledNodeCount"].integer()};
  if (details["ztpStatus"]) standing.is_ztp_done = details["ztpStatus"].text() == "ZTP Done";
  for (const Condition& condition : capture::read_conditions(request)) {
    if (const auto stage = stage_of(condition.type)) standing.conditions[*stage] = condition;
  }
  return standing;
}

EncodedEvent observe_request(const ObservedObject& observed) {
  const Json status = observed.object["status"];
  const Name policy = make_name(Policy::kind, "", "");
  Request::Observed event{
      .spec = read_spec(observed),
      .generation = capture::generation_of(observed.object),
      .deleting = capture::is_deleting(observed.object),
      .sees_all_policies = observed.origin == Origin::born &&
                           observed.inventory.has_change_stream(policy.group, policy.kind),
      .observed_generation = status["observedGeneration"].integer(),
      .reported = read_standing(observed.object),
      .cluster = cluster_details(observed.object)["name"].scalar()};
  for (const Json entry :
       capture::first_present({status["extensions"]["policies"], status["policies"]}).items()) {
    event.policies[entry["policyNamespace"].scalar() + '.' + entry["policyName"].scalar()] =
        read_policy(entry["compliant"], entry["remediationAction"]);
  }
  return event_for<Request>(event);
}

template <class Kind>
KindAdapter make_adapter(std::string_view kind, EncodedEvent (*event)(const ObservedObject&)) {
  const std::size_t slash = kind.find('/');
  KindAdapter adapter{.group = kind.substr(0, slash),
                      .kind = kind.substr(slash + 1),
                      .machine = &Kind::definition,
                      .on_object = event,
                      .reported = capture::read_reported_status,
                      .has_ambiguous_kind = true};
  if constexpr (Kind::Events::template has<DeletionStarted>)
    adapter.on_deletion_started = [] { return event_for<Kind>(DeletionStarted{}); };
  return adapter;
}

}  // namespace

kinds::Family family() {
  std::vector<KindAdapter> adapters;
  for (const std::string_view kind : std::initializer_list<std::string_view>{
           Request::kind, "o2ims.provisioning.oran.org/ProvisioningRequest",
           "o2ims.oran.openshift.io/ProvisioningRequest", "o2ims.oran.openshift.io/ClusterRequest",
           Request::kind_of_2024}) {
    KindAdapter& request = adapters.emplace_back(make_adapter<Request>(kind, observe_request));
    request.children = children_of_request;
    request.facts = template_facts;
  }
  for (const std::string_view kind : std::initializer_list<std::string_view>{
           Hardware::kind, "plugins.clcm.openshift.io/NodeAllocationRequest",
           "o2ims-hardwaremanagement.oran.openshift.io/NodeAllocationRequest",
           "o2ims-hardwaremanagement.oran.openshift.io/NodePool",
           "hardwaremanagement.oran.openshift.io/NodePool"}) {
    KindAdapter& hardware = adapters.emplace_back(make_adapter<Hardware>(kind, observe_hardware));
    hardware.parent = request_from_labels;
    hardware.aliases = aliases_of_hardware;
  }
  adapters.emplace_back(make_adapter<ClusterInstance>(ClusterInstance::kind, observe_instance))
      .parent = request_from_labels;
  adapters.emplace_back(make_adapter<Policy>(Policy::kind, observe_policy)).aliases =
      aliases_of_policy;
  adapters.push_back(make_adapter<ManagedCluster>(ManagedCluster::kind, observe_cluster));
  return {.adapters = adapters,
          .detailers = {incident::detailer<Request, request_detail>()},
          .diagnosers = diagnosers(),
          .auditors = auditors()};
}

}  // namespace recount::provisioning
