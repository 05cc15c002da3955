#include "engine/kinds/control_plane/adapter/machine_config.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "engine/capture/kube/fingerprint.hpp"
#include "engine/capture/kube/object.hpp"

namespace recount::control_plane {
namespace {

using capture::Json;
using capture::settings_hash;

// Rancher Turtles adds these files, and the command that runs one, to each Machine's RKE2Config.
bool is_added_by_turtles(Json item) {
  constexpr auto injected = std::to_array<std::string_view>(
      {"/etc/rancher/agent/connect-info-config.json", "/etc/rancher/agent/config.yaml",
       "/opt/system-agent-install.sh", "sh /opt/system-agent-install.sh"});
  return std::ranges::count(injected, (item.is_text() ? item : item["path"]).text()) > 0;
}

// Works for an RKE2Config and for an RKE2ControlPlane, whose spec includes the same fields.
ConfigId hash_bootstrap_config(Json object) {
  const bool has_turtles{
      object["metadata"]["annotations"]["cluster-api.cattle.io/turtles-system-agent"]};
  std::uint64_t hash = 0;
  const auto add = [&](std::uint64_t part) { hash = hash * 1'000'003 + part; };
  for (const char* field : {"agentConfig", "privateRegistriesConfig", "gzipUserData"})
    add(settings_hash(object["spec"][field]));
  for (const char* list : {"files", "preRKE2Commands", "postRKE2Commands"}) {
    add(1);
    for (const Json item : object["spec"][list].items()) {
      if (!has_turtles || !is_added_by_turtles(item)) add(settings_hash(item));
    }
  }
  return ConfigId{hash};
}

// A v1beta2 reference has an apiGroup, and an older reference has an apiVersion.
Name read_reference(Json reference, const std::string& space) {
  return {.group = reference["apiGroup"] ? reference["apiGroup"].scalar()
                                         : capture::group_of(reference["apiVersion"].text()),
          .kind = reference["kind"].scalar(),
          .space = space,
          .name = reference["name"].scalar()};
}

}  // namespace

std::vector<capture::Fact> machine_config_facts(const Name& name, Json object) {
  if (is_of_kind(name, "bootstrap.cluster.x-k8s.io/RKE2Config"))
    return {{name, "config",
             std::to_string(static_cast<std::uint64_t>(hash_bootstrap_config(object)))}};
  if (!name.group.starts_with("infrastructure.")) return {};
  const Json annotations = object["metadata"]["annotations"];
  const Json kind = annotations["cluster.x-k8s.io/cloned-from-groupkind"];
  const Json source = annotations["cluster.x-k8s.io/cloned-from-name"];
  if (!kind || !source) return {};
  return {{name, "template", kind.scalar() + '/' + source.scalar()}};
}

Recipe read_desired_config(const capture::ObservedObject& observed) {
  const Json spec = observed.object["spec"];
  const Json version =
      spec["version"].text().empty() ? spec["agentConfig"]["version"] : spec["version"];
  Recipe recipe{.version = version.scalar()};
  if (observed.name.kind == "RKE2ControlPlane") {
    recipe.server_config = ConfigId{settings_hash(spec["serverConfig"])};
    recipe.bootstrap_config = hash_bootstrap_config(observed.object);
  }
  // The field has moved between API versions. The oldest location comes first, so the newest
  // location that is present wins.
  for (const Json reference : {spec["infrastructureTemplate"], spec["infrastructureRef"],
                               spec["machineTemplate"]["infrastructureRef"],
                               spec["machineTemplate"]["spec"]["infrastructureRef"]}) {
    const Name source = read_reference(reference, "");
    if (!source.name.empty())
      recipe.infrastructure = fmt::format("{}.{}/{}", source.kind, source.group, source.name);
  }
  return recipe;
}

Recipe read_machine_config(const capture::ObservedObject& observed) {
  const Json spec = observed.object["spec"];
  Recipe recipe{.version = spec["version"].scalar(),
                .infrastructure = observed.inventory.fact(
                    read_reference(spec["infrastructureRef"], observed.name.space), "template")};
  const Name config = read_reference(spec["bootstrap"]["configRef"], observed.name.space);
  if (const auto hash = observed.inventory.fact(config, "config"))
    recipe.bootstrap_config = ConfigId{std::stoull(*hash)};
  if (const Json server =
          observed.object["metadata"]["annotations"]
                         ["controlplane.cluster.x-k8s.io/rke2-server-configuration"]) {
    capture::JsonParser parser;
    const Json parsed = parser.parse(server.text());
    // An annotation that cannot be parsed is hashed as text, so that it matches no configuration.
    const bool is_config = parsed.is_object() || server.text() == "null";
    recipe.server_config = ConfigId{is_config ? settings_hash(parsed) : settings_hash(server) + 1};
  }
  return recipe;
}

}  // namespace recount::control_plane
