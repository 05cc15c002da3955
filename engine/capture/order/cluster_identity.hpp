#pragma once

// Detects dumps that come from a different cluster, and dates the files of each bundle.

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

// Groups dump files into bundles, works out when each bundle was collected, and checks that all
// dumps come from one cluster. A file is identified by the number that the Spool gave it.
class ClusterIdentity {
 public:
  void add(std::uint32_t file, const Observation& observation, Json object,
           const std::optional<ClusterFingerprint>& fingerprint);
  void add(Bundle bundle) { bundles_.push_back(std::move(bundle)); }

  // Call this once, after the last `add` and before the queries below. Warns of each file or bundle
  // that comes from another cluster, and returns whether there is any.
  bool finish(ImportStats& stats);

  [[nodiscard]] bool is_foreign(std::uint32_t file) const { return foreign_.contains(file); }
  // When the file's bundle was collected. Returns nothing if the file is not part of a bundle.
  [[nodiscard]] std::optional<Time> bundle_time(std::uint32_t file) const;

 private:
  // A summary of the objects in one bundle, or in one file that is not part of a bundle.
  struct FileGroup {
    std::string path;
    std::vector<std::uint32_t> files;
    std::uint64_t objects = 0;
    Time oldest = Time::max();  // the earliest creationTimestamp
    Time newest = Time::min();
    std::string cluster;
    std::optional<Time> installed;  // from an object created at install
    bool has_long_lived_object = false;

    void merge(const FileGroup& other);
  };

  [[nodiscard]] std::map<std::string, FileGroup> group_by_bundle();
  // Explains why `group` is not from `main_cluster`. Empty if there is no evidence of that.
  [[nodiscard]] static std::string foreign_reason(const FileGroup& group,
                                                  const FileGroup& main_cluster);

  std::map<std::uint32_t, FileGroup> files_;
  std::vector<Bundle> bundles_;
  std::map<std::uint32_t, Time> bundle_times_;
  std::set<std::uint32_t> foreign_;
};

}  // namespace recount::capture
