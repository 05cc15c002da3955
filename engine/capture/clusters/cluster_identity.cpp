#include "engine/capture/clusters/cluster_identity.hpp"

#include <algorithm>

namespace recount::capture {

SegmentNumber ClusterIdentity::add(const SortKey& key, const Observation& observation, Json body) {
  if (!placements_.empty()) return evidence_.segment_of(observation);
  const SegmentNumber segment = evidence_.add(observation, body);
  if (key.is_journaled) return segment;
  segments_by_file_[key.file].insert(segment);
  if (observation.source == CaptureType::dump && body) bundle_times_.add(key.file, observation);
  return segment;
}

void ClusterIdentity::add_stored_list(std::uint32_t file, const std::string& path, ListId list) {
  segments_by_file_[file].insert(evidence_.segment_of({.file = path, .list = list}));
}

bool ClusterIdentity::finish(ImportStats& stats) {
  bundle_times_.finish();
  placements_ = choose_cluster(evidence_.finish(), wanted_, stats);
  const auto is_kept = [this](SegmentNumber one) { return placements_[one] == Placement::kept; };
  for (const auto& [file, segments] : segments_by_file_) {
    if (std::ranges::none_of(segments, is_kept)) foreign_.insert(file);
  }
  return std::ranges::any_of(placements_, [](Placement one) { return one != Placement::kept; });
}

bool ClusterIdentity::skip(const SortKey& key, ImportStats& stats) const {
  const Placement placement = placements_[key.segment];
  if (placement == Placement::other_cluster) stats.skip("from another cluster");
  if (placement == Placement::unknown_cluster)
    stats.skip("not known to be from the chosen cluster");
  return placement != Placement::kept;
}

}  // namespace recount::capture
