#include "engine/kinds/built_in.hpp"

#include <algorithm>
#include <iterator>

#include <recount/error.hpp>
#include <recount/kinds/generic.hpp>

#include "engine/kinds/generic/adapter/generic_adapter.hpp"

namespace recount::kinds {
namespace {

template <class Part>
std::vector<Part> collect_from_families(std::vector<Part> Family::* parts) {
  std::vector<Part> all;
  for (const Family& family : families()) std::ranges::copy(family.*parts, std::back_inserter(all));
  return all;
}

}  // namespace

capture::AdapterRegistry built_in_adapters() {
  std::vector<std::vector<capture::KindAdapter>> adapters;
  for (Family& family : families()) adapters.push_back(std::move(family.adapters));
  return {adapters, generic::make_adapter()};
}

std::vector<incident::Detailer> detailers() { return collect_from_families(&Family::detailers); }
std::vector<incident::Diagnoser> diagnosers() { return collect_from_families(&Family::diagnosers); }
std::vector<incident::Auditor> auditors() { return collect_from_families(&Family::auditors); }

std::span<const incident::ShortName> short_names() {
  static const std::vector<incident::ShortName> names = [] {
    // These kinds belong to no family, and use the generic machine.
    std::vector<incident::ShortName> all{
        {"cj", "batch", "CronJob"},
        {"cm", "", "ConfigMap"},
        {"crd", "apiextensions.k8s.io", "CustomResourceDefinition"},
        {"dc", "apps.openshift.io", "DeploymentConfig"},
        {"ds", "apps", "DaemonSet"},
        {"ep", "", "Endpoints"},
        {"hpa", "autoscaling", "HorizontalPodAutoscaler"},
        {"ing", "networking.k8s.io", "Ingress"},
        {"mc", "machineconfiguration.openshift.io", "MachineConfig"},
        {"mcp", "machineconfiguration.openshift.io", "MachineConfigPool"},
        {"netpol", "networking.k8s.io", "NetworkPolicy"},
        {"no", "", "Node"},
        {"ns", "", "Namespace"},
        {"pdb", "policy", "PodDisruptionBudget"},
        {"pv", "", "PersistentVolume"},
        {"pvc", "", "PersistentVolumeClaim"},
        {"quota", "", "ResourceQuota"},
        {"rc", "", "ReplicationController"},
        {"sa", "", "ServiceAccount"},
        {"sc", "storage.k8s.io", "StorageClass"},
        {"svc", "", "Service"},
    };
    std::ranges::copy(collect_from_families(&Family::short_names), std::back_inserter(all));
    return all;
  }();
  return names;
}

std::vector<capture::Observation> read_user_inputs(const UserInputs& inputs) {
  std::vector<capture::Observation> observations;
  for (const Family& family : families()) {
    if (family.read_user_inputs != nullptr)
      std::ranges::move(family.read_user_inputs(inputs), std::back_inserter(observations));
  }
  return observations;
}

PayloadPlan plan_payload(const PlanQuestion& question, const Rules& rules) {
  for (const Family& family : families()) {
    if (family.plan_payload != nullptr) return family.plan_payload(question, rules);
  }
  throw UsageError("this build has no family that can plan a payload");
}

bool is_recorded_by_default(const Name& kind, const capture::AdapterRegistry& adapters) {
  std::vector<std::string_view> needed_by_why{"/Event", "apps/DaemonSet", "batch/Job"};
  for (const incident::Diagnoser& diagnoser : diagnosers()) {
    if (diagnoser.matcher.machine == nullptr) needed_by_why.push_back(diagnoser.matcher.kind);
  }
  return derives_status(adapters.adapter_for(kind).machine->name) ||
         std::ranges::any_of(needed_by_why,
                             [&](std::string_view name) { return is_of_kind(kind, name); });
}

bool derives_status(std::string_view machine) { return machine != generic::Object::kind; }

}  // namespace recount::kinds
