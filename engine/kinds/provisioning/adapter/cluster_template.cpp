#include "engine/kinds/provisioning/adapter/cluster_template.hpp"

#include <array>

#include "engine/capture/kube/object.hpp"
#include "engine/incident/text/duration.hpp"

namespace recount::provisioning {
namespace {

using capture::Json;

// A request gives only its template's name, so the facts are stored without a group or a namespace.
Name template_key(const std::string& name) { return {.kind = "ClusterTemplate", .name = name}; }

// Where to find one time limit, and where to store it.
struct Limit {
  const char* config_map;  // the template's field that names the ConfigMap
  const char* key;         // the key in that ConfigMap
  std::optional<Duration> Request::Spec::* field;
};
constexpr std::array limits{Limit{"clusterInstanceDefaults", "clusterInstallationTimeout",
                                  &Request::Spec::installation_limit},
                            Limit{"policyTemplateDefaults", "clusterConfigurationTimeout",
                                  &Request::Spec::configuration_limit}};

}  // namespace

std::string template_name(Json request) {
  const Json spec = request["spec"];
  if (!spec["templateName"]) return spec["clusterTemplateRef"].scalar();
  return spec["templateName"].scalar() + '.' + spec["templateVersion"].scalar();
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
    facts.emplace_back(template_key(name.name), "namespace", name.space);
    for (const Limit& limit : limits) {
      facts.emplace_back(template_key(name.name), limit.config_map,
                         config_maps[limit.config_map].scalar());
    }
  }
  return facts;
}

Request::Spec read_spec(const capture::ObservedObject& request) {
  const Name cluster_template = template_key(template_name(request.object));
  Request::Spec spec{.input = cluster_template.name};
  const Json parameters = request.object["spec"]["templateParameters"];
  if (const Json nodes = parameters["clusterInstanceParameters"]["nodes"])
    spec.nodes = std::ssize(nodes.items());
  const std::optional<std::string> space = request.inventory.fact(cluster_template, "namespace");
  if (!space) return spec;
  spec.policy_namespace = "ztp-" + *space;
  for (const Limit& limit : limits) {
    const Name config_map =
        make_name("ConfigMap", *space,
                  request.inventory.fact(cluster_template, limit.config_map).value_or(""));
    if (const auto text = request.inventory.fact(config_map, limit.key)) {
      // A negative limit counts as unreadable, so the status says that the default is assumed.
      spec.*limit.field = text->starts_with('-') ? std::nullopt : incident::parse_duration(*text);
    }
  }
  return spec;
}

}  // namespace recount::provisioning
