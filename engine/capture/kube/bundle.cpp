#include "engine/capture/kube/bundle.hpp"

#include <algorithm>
#include <array>

#include "engine/capture/kube/object.hpp"

namespace recount::capture {
namespace {

constexpr std::string_view insights_version = "/config/version.json";

struct KnownType {
  std::string_view kind;
  std::string_view api_version;
};
// The types whose objects bundles save without a kind.
constexpr auto known_types = std::to_array<KnownType>({
    {"ClusterOperator", "config.openshift.io/v1"},
    {"CronJob", "batch/v1"},
    {"DaemonSet", "apps/v1"},
    {"Deployment", "apps/v1"},
    {"Event", "v1"},
    {"Job", "batch/v1"},
    {"MachineConfig", "machineconfiguration.openshift.io/v1"},
    {"MachineConfigPool", "machineconfiguration.openshift.io/v1"},
    {"Namespace", "v1"},
    {"Node", "v1"},
    {"PersistentVolume", "v1"},
    {"PersistentVolumeClaim", "v1"},
    {"Pod", "v1"},
    {"ReplicaSet", "apps/v1"},
    {"Service", "v1"},
    {"StatefulSet", "apps/v1"},
});

bool contains(const std::string& path, std::string_view part) {
  return path.find(part) != std::string_view::npos;
}

// Finds the start of "/namespaces/" in a must-gather path such as
// "/namespaces/demo/core/pods.yaml".
std::size_t find_namespace_folder(const std::string& path) {
  constexpr std::string_view folder = "/namespaces/";
  const std::size_t start = path.find(folder);
  const std::size_t end = start == std::string_view::npos ? std::string_view::npos
                                                          : path.find('/', start + folder.size());
  if (end == std::string_view::npos) return std::string_view::npos;
  const std::string_view rest = std::string_view(path).substr(end);
  return rest.starts_with("/core/") || rest.starts_with("/apps/") || rest.starts_with("/pods/")
             ? start
             : std::string_view::npos;
}

}  // namespace

TypeMeta type_from_path(const std::string& file) {
  const std::string path = '/' + file;
  if (path.ends_with(insights_version)) return {"ClusterVersion", "config.openshift.io/v1"};
  for (const std::string_view parent : {"/cluster-resources/", "/config/"}) {
    const std::size_t found = path.rfind(parent);
    if (found == std::string_view::npos) continue;
    const std::size_t start = found + parent.size();
    std::string word = path.substr(start, path.find_first_of("/.", start) - start);
    if (word == "pvcs") word = "persistentvolumeclaims";
    if (word == "pvs") word = "persistentvolumes";
    for (const auto [kind, api_version] : known_types) {
      if (word == plural_of(kind) || word == lower_case(kind))
        return {std::string(kind), std::string(api_version)};
    }
  }
  return {};
}

std::optional<std::string> bundle_root(const std::string& file) {
  const std::string path = '/' + file;
  std::size_t end = find_namespace_folder(path);
  for (const std::string_view marker : std::initializer_list<std::string_view>{
           "/cluster-scoped-resources/", "/cluster-resources/", insights_version,
           "/config/clusteroperator/", "/yamls/cluster/", "/yamls/namespaced/"}) {
    end = std::min(end, path.find(marker));
  }
  return end == std::string_view::npos ? std::nullopt : std::optional(file.substr(0, end));
}

std::optional<std::string> folder_of_whole_kind(const std::string& file) {
  constexpr std::array folders{
      "cluster-scoped-resources/config.openshift.io/clusteroperators",
      "cluster-scoped-resources/core/nodes",
      "cluster-scoped-resources/machineconfiguration.openshift.io/machineconfigpools",
      "config/clusteroperator",
      "config/machineconfigpools",
      "config/node"};
  std::string folder = file.substr(0, file.rfind('/'));
  if (std::ranges::none_of(folders, [&](const char* end) { return folder.ends_with(end); }))
    return std::nullopt;
  return folder;
}

bool is_ignored_pod_log(const std::string& file) {
  const std::string path = '/' + file;
  const std::size_t pods = std::min(path.find("/pods/"), path.find("/config/pod/"));
  return pods != std::string_view::npos && path.find("/logs/", pods) != std::string_view::npos &&
         contains(path, ".log") && !contains(path, "cluster-version-operator");
}

std::optional<Bundle> detect_bundle(const std::string& file, std::string_view text,
                                    std::optional<Time> modified) {
  const std::string path = '/' + file;
  if (modified && path.ends_with(insights_version))
    return Bundle{file.substr(0, path.size() - insights_version.size()), *modified};

  // must-gather writes its timestamp as "2026-01-31 10:00:05.123456789 +0100 CET m=+0.2".
  constexpr std::string_view timestamp = "/timestamp";
  constexpr std::size_t up_to_seconds = 19;
  constexpr std::size_t offset_size = 6;
  if (!path.ends_with(timestamp)) return std::nullopt;
  const std::size_t blank = text.find(' ', up_to_seconds);
  if (blank == std::string_view::npos || text.size() < blank + offset_size) return std::nullopt;
  const std::optional<Time> time =
      parse_time(std::string(text.substr(0, up_to_seconds)).append(text.substr(blank + 1, 3)) +
                 ':' + std::string(text.substr(blank + 4, 2)));
  if (!time) return std::nullopt;
  return Bundle{file.substr(0, path.size() - timestamp.size()), *time};
}

}  // namespace recount::capture
