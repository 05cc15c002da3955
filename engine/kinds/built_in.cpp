#include "engine/kinds/built_in.hpp"

#include <algorithm>
#include <array>

#include <recount/kinds/generic.hpp>

#include "engine/kinds/crossplane/readings.hpp"
#include "engine/kinds/generic/reading.hpp"
#include "engine/kinds/release/family.hpp"
#include "engine/kinds/workload/readings.hpp"

namespace recount::kinds {
namespace {

std::vector<Family> families() {
  return {
      {.readings = workload::readings()},
      {.readings = crossplane::readings()},
      release::family(),
  };
}

}  // namespace

capture::Readings built_in_readings() {
  std::vector<std::vector<capture::Reading>> readings;
  for (Family& family : families()) readings.push_back(std::move(family.readings));
  return {readings, generic::reading()};
}

std::vector<incident::Detailer> detailers() {
  std::vector<incident::Detailer> all;
  for (const Family& family : families())
    std::ranges::copy(family.detailers, std::back_inserter(all));
  return all;
}

std::span<const incident::ShortName> short_names() {
  static constexpr auto names = std::to_array<incident::ShortName>({
      {"cj", "batch", "CronJob"},
      {"cm", "", "ConfigMap"},
      {"co", "config.openshift.io", "ClusterOperator"},
      {"crd", "apiextensions.k8s.io", "CustomResourceDefinition"},
      {"cv", "config.openshift.io", "ClusterVersion"},
      {"dc", "apps.openshift.io", "DeploymentConfig"},
      {"deploy", "apps", "Deployment"},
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
      {"po", "", "Pod"},
      {"pv", "", "PersistentVolume"},
      {"pvc", "", "PersistentVolumeClaim"},
      {"quota", "", "ResourceQuota"},
      {"rc", "", "ReplicationController"},
      {"rs", "apps", "ReplicaSet"},
      {"sa", "", "ServiceAccount"},
      {"sc", "storage.k8s.io", "StorageClass"},
      {"sts", "apps", "StatefulSet"},
      {"svc", "", "Service"},
  });
  return names;
}

bool derives_status(std::string_view machine) { return machine != generic::Object::kind; }

}  // namespace recount::kinds
