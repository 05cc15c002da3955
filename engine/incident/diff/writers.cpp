#include "engine/incident/diff/writers.hpp"

#include <algorithm>
#include <array>
#include <ranges>

namespace recount::incident {
namespace {

bool is_control_plane_name(std::string_view name) {
  constexpr auto prefixes = std::to_array<std::string_view>(
      {"system:kube-", "system:node:", "system:apiserver", "system:cloud-controller-manager",
       "system:cluster-autoscaler", "system:gke-", "system:multus", "system:ovn-",
       "eks:", "system:serviceaccount:cert-manager:", "cert-manager-"});
  constexpr auto field_managers = std::to_array<std::string_view>(
      {"kube-apiserver", "kube-controller-manager", "kube-scheduler", "kubelet", "k3s",
       "cloud-controller-manager", "cluster-autoscaler", "cluster-version-operator",
       "openshift-controller-manager", "machine-config-daemon", "machine-config-controller"});
  constexpr std::string_view system_account = "system:serviceaccount:kube-system:";
  // Deploy tools such as Helm's are sometimes installed in kube-system too.
  if (name.starts_with(system_account)) {
    return name.ends_with("-controller") || name.ends_with("-collector") ||
           name.ends_with("-autoscaler") || name.ends_with("-binder") ||
           name.ends_with("-publisher") || name.ends_with("-scheduler");
  }
  if (name.starts_with("system:serviceaccount:openshift-"))
    return name.find("gitops") == std::string_view::npos &&
           name.find("pipelines") == std::string_view::npos;
  return std::ranges::count(field_managers, name) > 0 ||
         std::ranges::any_of(prefixes, [&](auto prefix) { return name.starts_with(prefix); });
}

}  // namespace

bool is_control_plane_writer(std::string_view writer) {
  return !writer.empty() &&
         std::ranges::all_of(writer | std::views::split(std::string_view(" or ")), [](auto name) {
           return is_control_plane_name({name.begin(), name.end()});
         });
}

}  // namespace recount::incident
