#include "engine/kinds/release/machine/inference.hpp"

#include <algorithm>
#include <array>

#include <fmt/core.h>

namespace recount::release {
namespace {

struct KnownOperator {
  std::string_view level;
  std::string_view name;
};

// The run levels of OpenShift 4.15, plus those of cluster-api and olm, which were added later.
constexpr auto known_operators = std::to_array<KnownOperator>({
    {"10", "config-operator"},
    {"20", "etcd"},
    {"20", "kube-apiserver"},
    {"25", "kube-controller-manager"},
    {"25", "kube-scheduler"},
    {"26", "cloud-controller-manager"},
    {"30", "cluster-api"},
    {"30", "control-plane-machine-set"},
    {"30", "machine-api"},
    {"31", "baremetal"},
    {"50", "authentication"},
    {"50", "cloud-credential"},
    {"50", "cluster-autoscaler"},
    {"50", "console"},
    {"50", "csi-snapshot-controller"},
    {"50", "image-registry"},
    {"50", "ingress"},
    {"50", "insights"},
    {"50", "kube-storage-version-migrator"},
    {"50", "machine-approver"},
    {"50", "marketplace"},
    {"50", "monitoring"},
    {"50", "node-tuning"},
    {"50", "openshift-apiserver"},
    {"50", "openshift-controller-manager"},
    {"50", "openshift-samples"},
    {"50", "operator-lifecycle-manager"},
    {"50", "operator-lifecycle-manager-catalog"},
    {"50", "operator-lifecycle-manager-packageserver"},
    {"50", "service-ca"},
    {"50", "storage"},
    {"51", "olm"},
    {"70", "dns"},
    {"70", "network"},
    {"80", "machine-config"},
});

// The three known operators whose names start with this share one lane, in the order of their
// names.
constexpr std::string_view lifecycle_manager = "operator-lifecycle-manager";

// Returns the component for an inferred file name, which decides the operator's lane.
std::string component_of(const std::string& name) {
  if (name.starts_with(lifecycle_manager) && has_known_level(name))
    return std::string(lifecycle_manager);
  if (const auto place = place_of("0000_50_" + name + '_'); place && place->component == name)
    return name;
  // An operator's name may contain characters that a component cannot, such as dots. Encode such a
  // name in hexadecimal, so that the operator still gets a lane of its own.
  std::string component = "x";
  for (const char character : name) component += fmt::format("{:02x}", std::uint8_t(character));
  return component;
}

}  // namespace

bool has_known_level(std::string_view operator_name) {
  return std::ranges::find(known_operators, operator_name, &KnownOperator::name) !=
         known_operators.end();
}

Payload infer_payload(const std::map<std::string, ClusterOperator::Summary>& operators,
                      const std::map<std::string, std::string>& levels) {
  std::vector<Manifest> gates;
  for (const auto& [name, summary] : operators) {
    std::string_view level = summary.is_owned ? "50" : "";
    if (has_known_level(name))
      level = std::ranges::find(known_operators, name, &KnownOperator::name)->level;
    if (levels.contains(name)) level = levels.at(name);
    if (!level.empty())
      gates.push_back(gate(fmt::format("0000_{:0>2}_{}_", level, component_of(name)), name));
  }
  std::ranges::stable_sort(gates, {}, &Manifest::file);
  return Payload(std::move(gates));
}

}  // namespace recount::release
