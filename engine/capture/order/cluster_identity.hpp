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
  void add(std::uint32_t file, const Observation& seen, Json object,
           const std::optional<ClusterFingerprint>& mark);
  void add(Bundle gathering) { gatherings_.push_back(std::move(gathering)); }

  // Ends the adding. Returns whether any file is from another cluster, and warns of those.
  bool settle(ImportStats& tally);

  [[nodiscard]] bool is_foreign(std::uint32_t file) const { return foreign_.contains(file); }
  // Nothing if the file is not part of a bundle.
  [[nodiscard]] std::optional<Time> date_of_bundle(std::uint32_t file) const;

 private:
  // A bundle, or a file that is in none.
  struct FileGroup {
    std::string path;
    std::vector<std::uint32_t> files;
    std::uint64_t objects = 0;
    Time oldest = Time::max();  // creation
    Time newest = Time::min();
    std::string cluster;
    std::optional<Time> founded;  // when an object was made that is as old as its cluster
    bool is_lasting = false;      // it has an object that is seldom replaced

    void absorb(const FileGroup& other);
  };

  [[nodiscard]] std::map<std::string, FileGroup> gather_bundles();
  [[nodiscard]] static std::string why_foreign(const FileGroup& lot, const FileGroup& home);

  std::map<std::uint32_t, FileGroup> files_;
  std::vector<Bundle> gatherings_;
  std::map<std::uint32_t, Time> dates_;
  std::set<std::uint32_t> foreign_;
};

}  // namespace recount::capture
