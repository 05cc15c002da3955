#include "engine/capture/order/cluster_identity.hpp"

#include <algorithm>
#include <ranges>

#include <fmt/core.h>

namespace recount::capture {
namespace {

// Longer than an install takes, and longer than a live cluster goes without writing a timestamp.
constexpr std::chrono::days time_tolerance(1);

std::string day_of(Time time) {
  const std::string text = format_time(time);
  return text.substr(0, text.find('T'));
}

}  // namespace

void ClusterIdentity::FileGroup::merge(const FileGroup& other) {
  files.insert(files.end(), other.files.begin(), other.files.end());
  objects += other.objects;
  oldest = std::min(oldest, other.oldest);
  newest = std::max(newest, other.newest);
  if (cluster.empty()) cluster = other.cluster;
  installed = std::max(installed, other.installed);
  has_long_lived_object |= other.has_long_lived_object;
}

void ClusterIdentity::add(std::uint32_t file, const Observation& observation, Json object,
                          const std::optional<ClusterFingerprint>& fingerprint) {
  if (!files_.contains(file)) files_[file] = {.path = observation.file, .files = {file}};
  const std::optional<Time> created = object["metadata"]["creationTimestamp"].time();
  FileGroup single{.objects = 1,
                   .oldest = created.value_or(Time::max()),
                   .newest = observation.stamp.known().value_or(Time::min())};
  if (fingerprint) {
    single.cluster = fingerprint->cluster;
    if (fingerprint->basis == ClusterFingerprint::Basis::created_at_install)
      single.installed = created;
    single.has_long_lived_object =
        fingerprint->basis == ClusterFingerprint::Basis::long_lived && created;
  }
  files_[file].merge(single);
}

std::map<std::string, ClusterIdentity::FileGroup> ClusterIdentity::group_by_bundle() {
  std::set<std::string> roots;
  for (const FileGroup& file : files_ | std::views::values) {
    if (auto root = bundle_root(file.path)) roots.insert(std::move(*root));
  }
  std::map<std::string, FileGroup> groups;
  for (const FileGroup& file : files_ | std::views::values) {
    std::string path = file.path;
    for (const std::string& root : roots) {
      if (file.path.starts_with(root)) path = root;
    }
    groups.try_emplace(path, FileGroup{.path = path}).first->second.merge(file);
  }
  for (const auto& [root, group] : groups) {
    if (!roots.contains(root) || group.newest == Time::min()) continue;
    Time date = group.newest;
    // Ignore a collection time that is much later than the objects, because it shows when someone
    // copied the files.
    for (const auto& [folder, time] : bundles_) {
      if (root.starts_with(folder) && time < group.newest + time_tolerance)
        date = std::max(date, time);
    }
    for (const std::uint32_t file : group.files) bundle_times_[file] = date;
  }
  return groups;
}

std::string ClusterIdentity::foreign_reason(const FileGroup& group, const FileGroup& main_cluster) {
  if (!group.cluster.empty()) {
    if (group.cluster == main_cluster.cluster) return "";
    return fmt::format("its cluster has the uid {}, and not {}", group.cluster,
                       main_cluster.cluster);
  }
  if (main_cluster.oldest == Time::max() || group.newest == Time::min()) return "";
  if (group.installed &&
      std::chrono::abs(*group.installed - main_cluster.oldest) > time_tolerance) {
    return fmt::format("its cluster was installed on {}, and not on {}", day_of(*group.installed),
                       day_of(main_cluster.oldest));
  }
  if (!group.has_long_lived_object) return "";
  if (group.newest + time_tolerance < main_cluster.oldest) {
    return fmt::format("it ends on {}, and that cluster was installed on {}", day_of(group.newest),
                       day_of(main_cluster.oldest));
  }
  if (group.oldest <= main_cluster.newest + time_tolerance) return "";
  return fmt::format(
      "all its objects were created on or after {}, and that cluster was last seen on {}",
      day_of(group.oldest), day_of(main_cluster.newest));
}

bool ClusterIdentity::finish(ImportStats& stats) {
  const std::map<std::string, FileGroup> groups = group_by_bundle();
  std::map<std::string, FileGroup> clusters;
  for (const FileGroup& group : groups | std::views::values) {
    if (!group.cluster.empty())
      clusters.try_emplace(group.cluster, FileGroup{.path = group.path}).first->second.merge(group);
  }
  if (clusters.empty()) return false;
  const FileGroup main_cluster =
      std::ranges::max(clusters | std::views::values, {}, &FileGroup::objects);
  for (const FileGroup& group : groups | std::views::values) {
    const std::string cause = foreign_reason(group, main_cluster);
    if (cause.empty()) continue;
    foreign_.insert(group.files.begin(), group.files.end());
    stats.warn(fmt::format(
        "{} is from a different cluster than {}, and is left out: {}; ask about it separately",
        group.path, main_cluster.path, cause));
  }
  return !foreign_.empty();
}

std::optional<Time> ClusterIdentity::bundle_time(std::uint32_t file) const {
  const auto found = bundle_times_.find(file);
  return found != bundle_times_.end() ? std::optional(found->second) : std::nullopt;
}

}  // namespace recount::capture
