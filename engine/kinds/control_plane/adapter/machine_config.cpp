#include "engine/kinds/control_plane/adapter/machine_config.hpp"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "engine/capture/kube/fingerprint.hpp"
#include "engine/capture/kube/object.hpp"

namespace recount::control_plane {
namespace {

using capture::Json;
using capture::settings_hash;

constexpr std::string_view server_role = "server_config";
constexpr std::string_view bootstrap_role = "bootstrap_config";

// Rancher Turtles adds these files, and the command that runs one, to each Machine's RKE2Config.
bool is_added_by_turtles(Json item) {
  constexpr auto injected = std::to_array<std::string_view>(
      {"/etc/rancher/agent/connect-info-config.json", "/etc/rancher/agent/config.yaml",
       "/opt/system-agent-install.sh", "sh /opt/system-agent-install.sh"});
  return std::ranges::count(injected, (item.is_text() ? item : item["path"]).text()) > 0;
}

// Works for an RKE2Config and for an RKE2ControlPlane, whose spec includes the same fields.
std::uint64_t hash_bootstrap_config(const Name& /*name*/, Json object) {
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
  return hash;
}

Json find_bootstrap_config(const Name& name, Json object) {
  const bool has_config = name.kind == "RKE2ControlPlane" ||
                          (name.kind == "RKE2Config" && name.group == "bootstrap.cluster.x-k8s.io");
  return has_config ? capture::first_present({object["spec"], object["metadata"]}) : Json();
}

// A Machine has the server configuration that it was created with in an annotation, as JSON.
Json find_server_config(const Name& name, Json object) {
  if (name.kind == "RKE2ControlPlane")
    return capture::first_present({object["spec"]["serverConfig"], object["metadata"]["name"]});
  if (name.kind != "Machine") return {};
  return object["metadata"]["annotations"]
               ["controlplane.cluster.x-k8s.io/rke2-server-configuration"];
}

std::uint64_t hash_server_config(const Name& name, Json object) {
  if (name.kind != "Machine") return settings_hash(object["spec"]["serverConfig"]);
  const Json annotation = find_server_config(name, object);
  capture::JsonParser parser;
  const Json parsed = parser.parse(annotation.text());
  // An annotation that cannot be parsed is hashed as text, so that it matches no configuration.
  const bool is_config = parsed.is_object() || annotation.text() == "null";
  return is_config ? settings_hash(parsed) : settings_hash(annotation) + 1;
}

// The annotation is written once, when the Machine is created.
capture::PartEvidence server_config_evidence(const Name& name, Json object) {
  if (name.kind != "Machine") return {};
  return {.marks = {fmt::format("uid {} {}", name.name, object["metadata"]["uid"].text())}};
}

std::optional<ConfigId> config_id(const capture::ObservedObject& observed, const Name& holder,
                                  std::string_view role) {
  const std::optional<capture::PartId> id = observed.part_id(holder, role);
  return id ? std::optional(ConfigId{static_cast<std::uint64_t>(*id)}) : std::nullopt;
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

std::span<const capture::ComparedPart> config_parts() {
  static constexpr std::array parts{
      capture::ComparedPart{server_role, find_server_config, hash_server_config,
                            server_config_evidence},
      capture::ComparedPart{bootstrap_role, find_bootstrap_config, hash_bootstrap_config}};
  return parts;
}

std::vector<capture::Fact> machine_config_facts(const Name& name, Json object) {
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
  recipe.server_config = config_id(observed, observed.name, server_role);
  recipe.bootstrap_config = config_id(observed, observed.name, bootstrap_role);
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
  recipe.server_config = config_id(observed, observed.name, server_role);
  recipe.bootstrap_config = config_id(observed, config, bootstrap_role);
  return recipe;
}

}  // namespace recount::control_plane
