#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "engine/capture/adapter/cluster_fingerprint.hpp"
#include "engine/capture/kube/bundle.hpp"
#include "engine/capture/kube/import_stats.hpp"
#include "engine/capture/kube/observation.hpp"
#include "engine/capture/syntax/json.hpp"

namespace recount::capture {

// Which dumps were taken together, when, and whether of the same cluster. Files go by their number.
class ClusterIdentity {
 public:
  void add(std::uint32_t file, const Observation& observation, Json object,
           const std::optional<ClusterFingerprint>& fingerprint);
  void add(Bundle bundle) { bundles_.push_back(std::move(bundle)); }

  // Ends the adding. Returns whether any file is from another cluster, and warns of those.
  bool finish(ImportStats& stats);

  [[nodiscard]] bool is_foreign(std::uint32_t file) const { return foreign_.contains(file); }
  // Nothing if the file is not part of a bundle.
  [[nodiscard]] std::optional<Time> bundle_time(std::uint32_t file) const;

 private:
  // A bundle, or a file that is in none.
  struct FileGroup {
    std::string path;
    std::vector<std::uint32_t> files;
    std::uint64_t objects = 0;
    Time oldest = Time::max();  // creation
    Time newest = Time::min();
    std::string cluster;
    std::optional<Time> installed;       // when an object was made that is as old as its cluster
    bool has_long_lived_object = false;  // it has an object that is seldom replaced

    void merge(const FileGroup& other);
  };

  [[nodiscard]] std::map<std::string, FileGroup> group_by_bundle();
  [[nodiscard]] static std::string foreign_reason(const FileGroup& group,
                                                  const FileGroup& main_cluster);

  std::map<std::uint32_t, FileGroup> files_;
  std::vector<Bundle> bundles_;
  std::map<std::uint32_t, Time> bundle_times_;
  std::set<std::uint32_t> foreign_;
};

}  // namespace recount::capture
