#include "engine/kinds/built_in.hpp"

#include <array>

#include <recount/kinds/generic.hpp>

#include "engine/kinds/crossplane/readings.hpp"
#include "engine/kinds/generic/reading.hpp"
#include "engine/kinds/workload/readings.hpp"

namespace recount::kinds {

capture::Readings built_in_readings() {
  return {{workload::readings(), crossplane::readings()}, generic::reading()};
}

std::span<const incident::ShortName> short_names() {
  static constexpr auto names = std::to_array<incident::ShortName>({
      {"cj", "batch", "CronJob"},
      {"cm", "", "ConfigMap"},
      {"co", "config.openshift.io", "ClusterOperator"},
      {"crd", "apiextensions.k8s.io", "CustomResourceDefinition"},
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
