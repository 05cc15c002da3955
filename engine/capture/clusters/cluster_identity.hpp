#pragma once

// Keeps the captures of different clusters out of one history.

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "engine/capture/clusters/bundle_times.hpp"
#include "engine/capture/clusters/cluster_choice.hpp"
#include "engine/capture/clusters/cluster_evidence.hpp"
#include "engine/capture/sorting/sort_key.hpp"

namespace recount::capture {

// Tells the Spool which cluster and which bundle each observation comes from. ClusterEvidence reads
// the observations, `group_by_cluster` weighs what it found, and `choose_cluster` decides what to
// keep. A `file` is the number in `SortKey::file`. The adapters must outlive this object.
class ClusterIdentity {
 public:
  explicit ClusterIdentity(const AdapterRegistry& adapters) : evidence_(adapters) {}

  // Sets the cluster to read, by the name that the user gave to --cluster.
  void choose(std::optional<std::string> cluster) { wanted_ = std::move(cluster); }
  [[nodiscard]] ClusterEvidence& evidence() { return evidence_; }

  // Returns the value for `key.segment`.
  SegmentNumber add(const SortKey& key, const Observation& observation, Json body);
  // Adds a list that a source journal remembers. The journal may have none of its objects under it.
  void add_stored_list(std::uint32_t file, const std::string& path, ListId list);
  void add(Bundle bundle) { bundle_times_.add(std::move(bundle)); }

  // Call this once, after the last source has been read and before the queries below. Returns
  // whether any observation is to be left out. Throws ClusterError.
  bool finish(ImportStats& stats);

  // Whether the observation is to be left out. If so, counts it as skipped.
  [[nodiscard]] bool skip(const SortKey& key, ImportStats& stats) const;
  // Whether all that the sources have under this number is left out.
  [[nodiscard]] bool is_foreign(std::uint32_t file) const { return foreign_.contains(file); }
  // When the file's bundle was collected. Returns nothing if the file is not part of a bundle.
  [[nodiscard]] std::optional<Time> bundle_time(std::uint32_t file) const {
    return bundle_times_.time_of(file);
  }

 private:
  ClusterEvidence evidence_;
  BundleTimes bundle_times_;
  std::optional<std::string> wanted_;
  std::map<std::uint32_t, std::set<SegmentNumber>> segments_by_file_;
  std::vector<Placement> placements_;  // by segment; empty until `finish`
  std::set<std::uint32_t> foreign_;
};

}  // namespace recount::capture
