#include "engine/kinds/built_in.hpp"

#include <algorithm>

#include <recount/kinds/generic.hpp>

#include "engine/kinds/family.hpp"
#include "engine/kinds/generic/adapter/generic_adapter.hpp"

namespace recount::kinds {
namespace {

template <class Part>
std::vector<Part> of_all_families(std::vector<Part> Family::* parts) {
  std::vector<Part> all;
  for (const Family& family : families()) std::ranges::copy(family.*parts, std::back_inserter(all));
  return all;
}

}  // namespace

capture::AdapterRegistry built_in_adapters() {
  std::vector<std::vector<capture::KindAdapter>> readings;
  for (Family& family : families()) readings.push_back(std::move(family.adapters));
  return {readings, generic::make_adapter()};
}

std::vector<incident::Detailer> detailers() { return of_all_families(&Family::detailers); }
std::vector<incident::Diagnoser> diagnosers() { return of_all_families(&Family::diagnosers); }
std::vector<incident::Auditor> auditors() { return of_all_families(&Family::auditors); }

std::span<const incident::ShortName> short_names() {
  static const std::vector<incident::ShortName> names = [] {
    // Of kinds that have the generic machine.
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
    std::ranges::copy(of_all_families(&Family::short_names), std::back_inserter(all));
    return all;
  }();
  return names;
}

bool is_recorded_by_default(const Name& kind, const capture::AdapterRegistry& readings) {
  std::vector<std::string_view> wanted{"/Event", "apps/DaemonSet", "batch/Job"};
  for (const incident::Diagnoser& diagnoser : diagnosers()) {
    if (diagnoser.matcher.machine == nullptr) wanted.push_back(diagnoser.matcher.kind);
  }
  return derives_status(readings.adapter_for(kind).machine->name) ||
         std::ranges::any_of(wanted, [&](std::string_view one) { return is_of_kind(kind, one); });
}

bool derives_status(std::string_view machine) { return machine != generic::Object::kind; }

}  // namespace recount::kinds
