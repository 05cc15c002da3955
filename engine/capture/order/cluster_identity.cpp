#include "engine/capture/order/cluster_identity.hpp"

#include <algorithm>
#include <ranges>

#include <fmt/core.h>

namespace recount::capture {
namespace {

// More than an install takes, and than a live cluster goes without writing a time.
constexpr std::chrono::days long_while(1);

std::string day_of(Time time) {
  const std::string text = format_time(time);
  return text.substr(0, text.find('T'));
}

}  // namespace

void ClusterIdentity::FileGroup::absorb(const FileGroup& other) {
  files.insert(files.end(), other.files.begin(), other.files.end());
  objects += other.objects;
  oldest = std::min(oldest, other.oldest);
  newest = std::max(newest, other.newest);
  if (cluster.empty()) cluster = other.cluster;
  founded = std::max(founded, other.founded);
  is_lasting |= other.is_lasting;
}

void ClusterIdentity::add(std::uint32_t file, const Observation& seen, Json object,
                          const std::optional<ClusterFingerprint>& mark) {
  if (!files_.contains(file)) files_[file] = {.path = seen.file, .files = {file}};
  const std::optional<Time> created = object["metadata"]["creationTimestamp"].time();
  FileGroup one{.objects = 1,
                .oldest = created.value_or(Time::max()),
                .newest = seen.stamp.known().value_or(Time::min())};
  if (mark) {
    one.cluster = mark->cluster;
    if (mark->sort == ClusterFingerprint::Basis::created_at_install) one.founded = created;
    one.is_lasting = mark->sort == ClusterFingerprint::Basis::long_lived && created;
  }
  files_[file].absorb(one);
}

std::map<std::string, ClusterIdentity::FileGroup> ClusterIdentity::gather_bundles() {
  std::set<std::string> roots;
  for (const FileGroup& file : files_ | std::views::values) {
    if (auto root = root_of_bundle(file.path)) roots.insert(std::move(*root));
  }
  std::map<std::string, FileGroup> lots;
  for (const FileGroup& file : files_ | std::views::values) {
    std::string path = file.path;
    for (const std::string& root : roots) {
      if (file.path.starts_with(root)) path = root;
    }
    lots.try_emplace(path, FileGroup{.path = path}).first->second.absorb(file);
  }
  for (const auto& [root, lot] : lots) {
    if (!roots.contains(root) || lot.newest == Time::min()) continue;
    Time date = lot.newest;
    // One that is much later tells when someone copied the files.
    for (const auto& [folder, time] : gatherings_) {
      if (root.starts_with(folder) && time < lot.newest + long_while) date = std::max(date, time);
    }
    for (const std::uint32_t file : lot.files) dates_[file] = date;
  }
  return lots;
}

std::string ClusterIdentity::why_foreign(const FileGroup& lot, const FileGroup& home) {
  if (!lot.cluster.empty()) {
    if (lot.cluster == home.cluster) return "";
    return fmt::format("its cluster has the uid {}, and not {}", lot.cluster, home.cluster);
  }
  if (home.oldest == Time::max() || lot.newest == Time::min()) return "";
  if (lot.founded && std::chrono::abs(*lot.founded - home.oldest) > long_while) {
    return fmt::format("its cluster was installed on {}, and not on {}", day_of(*lot.founded),
                       day_of(home.oldest));
  }
  if (!lot.is_lasting) return "";
  if (lot.newest + long_while < home.oldest) {
    return fmt::format("it ends on {}, and that cluster was installed on {}", day_of(lot.newest),
                       day_of(home.oldest));
  }
  if (lot.oldest <= home.newest + long_while) return "";
  return fmt::format("all in it was created from {} on, and that cluster was last seen on {}",
                     day_of(lot.oldest), day_of(home.newest));
}

bool ClusterIdentity::settle(ImportStats& tally) {
  const std::map<std::string, FileGroup> lots = gather_bundles();
  std::map<std::string, FileGroup> clusters;
  for (const FileGroup& lot : lots | std::views::values) {
    if (!lot.cluster.empty())
      clusters.try_emplace(lot.cluster, FileGroup{.path = lot.path}).first->second.absorb(lot);
  }
  if (clusters.empty()) return false;
  const FileGroup home = std::ranges::max(clusters | std::views::values, {}, &FileGroup::objects);
  for (const FileGroup& lot : lots | std::views::values) {
    const std::string cause = why_foreign(lot, home);
    if (cause.empty()) continue;
    foreign_.insert(lot.files.begin(), lot.files.end());
    tally.warn(fmt::format(
        "{} is from a different cluster than {}, and is left out: {}; ask about it separately",
        lot.path, home.path, cause));
  }
  return !foreign_.empty();
}

std::optional<Time> ClusterIdentity::date_of_bundle(std::uint32_t file) const {
  const auto found = dates_.find(file);
  return found != dates_.end() ? std::optional(found->second) : std::nullopt;
}

}  // namespace recount::capture
