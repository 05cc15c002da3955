#include "engine/capture/kube/bundle.hpp"

#include <algorithm>
#include <array>
#include <ranges>
#include <vector>

namespace recount::capture {
namespace {

constexpr std::string_view insights_version = "/config/version.json";
constexpr std::string_view velero_version = "/metadata/version";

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

using PathParts = std::vector<std::string_view>;

PathParts parts_of_path(std::string_view file) {
  PathParts parts;
  for (const auto part : file | std::views::split('/'))
    parts.emplace_back(part.begin(), part.end());
  return parts;
}

std::size_t offset_in(std::string_view file, std::string_view part) {
  return static_cast<std::size_t>(part.begin() - file.begin());
}

bool is_api_version(std::string_view text) {
  return text.size() > 1 && text[0] == 'v' && text[1] >= '1' && text[1] <= '9' &&
         text.find_first_not_of("0123456789alphbet", 1) == std::string_view::npos;
}

// crust-gather names the folder of an apiVersion like "v1", "apps-v1" or
// "cluster.x-k8s.io-v1beta1".
bool is_crust_gather_api(std::string_view folder) {
  const std::size_t dash = folder.rfind('-');
  if (dash == std::string_view::npos) return folder == "v1";
  const std::string_view group = folder.substr(0, dash);
  return is_api_version(folder.substr(dash + 1)) &&
         (group.find('.') != std::string_view::npos || group == "apps" || group == "autoscaling" ||
          group == "batch" || group == "policy");
}

// crust-gather saves "namespaces/NAMESPACE/API/KIND/NAME.yaml" or "cluster/API/KIND/NAME.yaml". The
// logs of a Pod or a Node are in a folder "NAME" beside that file.
struct CrustGatherPath {
  std::size_t root_size = 0;
  bool is_log = false;
};

std::optional<CrustGatherPath> as_crust_gather_path(std::string_view file) {
  const PathParts parts = parts_of_path(file);
  for (std::size_t at = 0; at < parts.size(); ++at) {
    if (parts[at] != "namespaces" && parts[at] != "cluster") continue;
    const std::size_t api = at + (parts[at] == "cluster" ? 1 : 2);
    if (api + 2 >= parts.size() || !is_crust_gather_api(parts[api])) continue;
    const bool is_log = api + 3 < parts.size();
    if (!is_log || parts[api + 1] == "pod" || parts[api + 1] == "node")
      return CrustGatherPath{offset_in(file, parts[at]), is_log};
  }
  return std::nullopt;
}

// Velero saves "resources/RESOURCE/[VERSION/]namespaces/NAMESPACE/NAME.json", or "cluster" in place
// of the two folders for the namespace.
struct VeleroPath {
  std::size_t root_size = 0;
  std::string_view version;
};

std::optional<VeleroPath> as_velero_path(std::string_view file) {
  if (!file.ends_with(".json")) return std::nullopt;
  PathParts parts = parts_of_path(file);
  std::ranges::reverse(parts);
  for (const std::size_t scope : {2U, 1U}) {
    if (scope + 2 >= parts.size() || parts[scope] != (scope == 2 ? "namespaces" : "cluster"))
      continue;
    if (parts[scope + 2] == "resources") return VeleroPath{offset_in(file, parts[scope + 2])};
    const std::string_view version = parts[scope + 1];
    if (scope + 3 < parts.size() && parts[scope + 3] == "resources" &&
        is_api_version(version.substr(0, version.find('-'))))
      return VeleroPath{offset_in(file, parts[scope + 3]), version};
  }
  return std::nullopt;
}

}  // namespace

std::string kind_word_in_bundle(const std::string& file) {
  const std::string path = '/' + file;
  if (path.ends_with(insights_version)) return "clusterversion";
  for (const std::string_view parent : {"/cluster-resources/", "/config/"}) {
    const std::size_t found = path.rfind(parent);
    if (found == std::string_view::npos) continue;
    const std::size_t start = found + parent.size();
    // Directly in its folder "config", Insights keeps OpenShift's settings, such as "ingress.json".
    if (parent == "/config/" && path.find('/', start) == std::string::npos) continue;
    std::string word = path.substr(start, path.find_first_of("/.", start) - start);
    if (word == "pvcs") return "persistentvolumeclaims";
    if (word == "pvs") return "persistentvolumes";
    return word;
  }
  return "";
}

std::optional<std::string> bundle_root(const std::string& file) {
  const std::string path = '/' + file;
  std::size_t end = find_namespace_folder(path);
  for (const std::string_view marker : std::initializer_list<std::string_view>{
           "/cluster-scoped-resources/", "/cluster-resources/", insights_version,
           "/config/clusteroperator/", "/yamls/cluster/", "/yamls/namespaced/",
           "/velero-backup.json"}) {
    end = std::min(end, path.find(marker));
  }
  if (const auto crust_gather = as_crust_gather_path(file))
    end = std::min(end, crust_gather->root_size);
  if (const auto velero = as_velero_path(file)) end = std::min(end, velero->root_size);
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

bool is_pod_log(const std::string& file) {
  const std::string path = '/' + file;
  if (const auto crust_gather = as_crust_gather_path(file)) return crust_gather->is_log;
  constexpr std::array rancher_folders{"/k3s/podlogs/", "/rke2/podlogs/", "/k8s/containerlogs/"};
  if (std::ranges::any_of(rancher_folders, [&](const char* part) { return contains(path, part); }))
    return true;
  const std::size_t pods = std::min(path.find("/pods/"), path.find("/config/pod/"));
  return pods != std::string_view::npos && path.find("/logs/", pods) != std::string_view::npos &&
         contains(path, ".log");
}

std::optional<std::string> root_with_logs_anywhere(const std::string& file) {
  const std::string path = '/' + file;
  const bool has_such_layout = contains(path, "/cluster-resources/") || contains(path, "/yamls/");
  return has_such_layout ? bundle_root(file) : std::nullopt;
}

bool is_crust_gather_object(const std::string& file) {
  const std::optional<CrustGatherPath> path = as_crust_gather_path(file);
  return path && !path->is_log;
}

std::optional<Time> parse_crust_gather_time(std::string_view text) {
  if (text.starts_with('"')) text.remove_prefix(1);
  text = text.substr(0, text.find_first_of(std::string_view("\"\r\n\0", 4)));
  return parse_time(text.substr(0, text.find(" UTC")));
}

std::optional<VeleroCopy> velero_copy_at(const std::string& file) {
  const std::optional<VeleroPath> path = as_velero_path(file);
  if (!path) return std::nullopt;
  if (path->version.empty()) return VeleroCopy{file, true};
  return VeleroCopy{
      std::string(file).erase(offset_in(file, path->version), path->version.size() + 1),
      path->version.ends_with("-preferredversion")};
}

std::optional<Bundle> detect_bundle(const std::string& file, std::string_view text,
                                    std::optional<Time> modified) {
  const std::string path = '/' + file;
  for (const std::string_view end : {insights_version, velero_version}) {
    if (modified && path.ends_with(end))
      return Bundle{file.substr(0, path.size() - end.size()), *modified};
  }
  if (constexpr std::string_view end = "/collected.timestamp"; path.ends_with(end)) {
    if (const std::optional<Time> time = parse_crust_gather_time(text))
      return Bundle{file.substr(0, path.size() - end.size()), *time};
  }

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
