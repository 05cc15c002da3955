#include "engine/kinds/provisioning/adapter/child_links.hpp"

#include <ranges>

#include "engine/capture/kube/object.hpp"
#include "engine/kinds/provisioning/adapter/cluster_template.hpp"

namespace recount::provisioning {
namespace {

using capture::Json;

// A request's status does not give the full names of these children, so both sides build the same
// alias from the parts that they know.
Name hardware_alias(const std::string& name) { return {.kind = "hardware", .name = name}; }
Name policies_alias(const std::string& space) { return {.kind = "policies", .space = space}; }
Name root_policies_alias(std::string_view cluster_template) {
  return {.kind = "root policies", .name = capture::lower_case(cluster_template)};
}

}  // namespace

Json cluster_details(Json request) {
  const Json status = request["status"];
  return capture::first_present({status["extensions"]["clusterDetails"], status["clusterDetails"],
                                 status["clusterInstanceRef"]});
}

bool is_root_policy(Json policy) {
  return !policy["metadata"]["labels"]["policy.open-cluster-management.io/root-policy"];
}

std::vector<Name> children_of_request(const Name& name, Json request) {
  const Json status = request["status"];
  const Json hardware = capture::first_present(
      {status["nodePoolRef"]["name"], status["extensions"]["nodePoolRef"]["name"],
       status["extensions"]["nodeAllocationRequestRef"]["nodeAllocationRequestID"],
       status["extensions"]["nodeAllocationRequestRef"]["name"]});
  std::vector<Name> children;
  if (hardware) children.push_back(hardware_alias(hardware.scalar()));
  if (name.kind == "ProvisioningRequest") children.push_back(hardware_alias(name.name));
  const std::string cluster = cluster_details(request)["name"].scalar();
  if (cluster.empty()) return children;
  children.insert(children.end(),
                  {make_name(ClusterInstance::kind, cluster, cluster),
                   make_name(ManagedCluster::kind, "", cluster), policies_alias(cluster),
                   root_policies_alias(template_name(request))});
  return children;
}

std::vector<Name> aliases_of_hardware(const Name& name, Json /*hardware*/) {
  return {hardware_alias(name.name)};
}

std::vector<Name> aliases_of_policy(const Name& name, Json policy) {
  if (!is_root_policy(policy)) return {policies_alias(name.space)};
  std::string listed =
      policy["metadata"]["annotations"]["clustertemplates.clcm.openshift.io/templates"].scalar();
  std::erase_if(listed, [](char character) { return character == ' ' || character == '\n'; });
  std::vector<Name> aliases;
  for (const auto entry : listed | std::views::split(','))
    aliases.push_back(root_policies_alias({entry.begin(), entry.end()}));
  return aliases;
}

// The label's key is "<kind in lower case>.<group>/name", and its value is the request's name.
std::optional<Name> request_from_labels(Json child) {
  const Json labels = child["metadata"]["labels"];
  for (const auto& [key, value] : labels.members()) {
    for (const std::string_view kind : {"ClusterRequest", "ProvisioningRequest"}) {
      if (!key.starts_with(capture::lower_case(kind) + '.') || !key.ends_with("/name")) continue;
      const std::string prefix(key.substr(0, key.rfind('/')));
      return Name{prefix.substr(kind.size() + 1), std::string(kind),
                  labels[prefix + "/namespace"].scalar(), value.scalar()};
    }
  }
  return std::nullopt;
}

}  // namespace recount::provisioning
