#include "engine/kinds/provisioning/adapter/relatives.hpp"

#include <ranges>

#include "engine/capture/kube/object.hpp"
#include "engine/incident/query/moment.hpp"

namespace recount::provisioning {
namespace {

using capture::Json;

// A request knows neither the group nor the namespace of these.
Name hardware_named(const std::string& name) { return {.kind = "hardware", .name = name}; }
Name policies_in(const std::string& space) { return {.kind = "policies", .space = space}; }
Name roots_for(std::string_view cluster_template) {
  return {.kind = "root policies", .name = capture::lower_case(cluster_template)};
}
Name template_named(const std::string& name) { return {.kind = "ClusterTemplate", .name = name}; }

std::string template_of(Json request) {
  const Json spec = request["spec"];
  if (!spec["templateName"]) return spec["clusterTemplateRef"].scalar();
  return spec["templateName"].scalar() + '.' + spec["templateVersion"].scalar();
}

struct Limit {
  const char* config_map;  // the template's field that names it
  const char* key;
  std::optional<Duration> Request::Spec::* field;
};
constexpr std::array limits{Limit{"clusterInstanceDefaults", "clusterInstallationTimeout",
                                  &Request::Spec::installation_limit},
                            Limit{"policyTemplateDefaults", "clusterConfigurationTimeout",
                                  &Request::Spec::configuration_limit}};

}  // namespace

Json cluster_record(Json request) {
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
  if (hardware) children.push_back(hardware_named(hardware.scalar()));
  if (name.kind == "ProvisioningRequest") children.push_back(hardware_named(name.name));
  const std::string cluster = cluster_record(request)["name"].scalar();
  if (cluster.empty()) return children;
  children.insert(children.end(), {make_name(ClusterInstance::kind, cluster, cluster),
                                   make_name(ManagedCluster::kind, "", cluster),
                                   policies_in(cluster), roots_for(template_of(request))});
  return children;
}

std::vector<Name> aliases_of_hardware(const Name& name, Json /*hardware*/) {
  return {hardware_named(name.name)};
}

std::vector<Name> aliases_of_policy(const Name& name, Json policy) {
  if (!is_root_policy(policy)) return {policies_in(name.space)};
  std::string listed =
      policy["metadata"]["annotations"]["clustertemplates.clcm.openshift.io/templates"].scalar();
  std::erase_if(listed, [](char character) { return character == ' ' || character == '\n'; });
  std::vector<Name> aliases;
  for (const auto entry : listed | std::views::split(','))
    aliases.push_back(roots_for({entry.begin(), entry.end()}));
  return aliases;
}

// The label is "<kind>.<group>/name".
std::optional<Name> request_of(Json child) {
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

std::vector<capture::Fact> template_facts(const Name& name, Json object) {
  std::vector<capture::Fact> facts;
  if (is_of_kind(name, "/ConfigMap")) {
    for (const Limit& limit : limits) {
      if (const Json value = object["data"][limit.key])
        facts.emplace_back(name, limit.key, value.scalar());
    }
  } else if (name.kind == "ClusterTemplate" &&
             (name.group.starts_with("clcm.") || name.group.find("oran") != std::string::npos)) {
    const Json spec = object["spec"];
    const Json config_maps = capture::first_present({spec["templateDefaults"], spec["templates"]});
    facts.emplace_back(template_named(name.name), "namespace", name.space);
    for (const Limit& limit : limits) {
      facts.emplace_back(template_named(name.name), limit.config_map,
                         config_maps[limit.config_map].scalar());
    }
  }
  return facts;
}

Request::Spec spec_of(const capture::ObservedObject& request) {
  const Name its_template = template_named(template_of(request.object));
  Request::Spec spec{.input = its_template.name};
  const Json parameters = request.object["spec"]["templateParameters"];
  if (const Json nodes = parameters["clusterInstanceParameters"]["nodes"])
    spec.nodes = std::ssize(nodes.items());
  const std::optional<std::string> space = request.inventory.fact(its_template, "namespace");
  if (!space) return spec;
  spec.policy_namespace = "ztp-" + *space;
  for (const Limit& limit : limits) {
    const Name config_map = make_name(
        "ConfigMap", *space, request.inventory.fact(its_template, limit.config_map).value_or(""));
    if (const auto text = request.inventory.fact(config_map, limit.key))
      spec.*limit.field = incident::parse_duration(*text);
  }
  return spec;
}

}  // namespace recount::provisioning
