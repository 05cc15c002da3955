#include "engine/capture/clusters/cluster_facts.hpp"

#include <algorithm>

namespace recount::capture {

void ClusterTraits::merge(const ClusterTraits& other) {
  marks.insert(other.marks.begin(), other.marks.end());
  oldest = std::min(oldest, other.oldest);
  newest = std::max(newest, other.newest);
  installed = std::max(installed, other.installed);
  has_long_lived_object |= other.has_long_lived_object;
  has_cluster_version |= other.has_cluster_version;
  has_namespaced_object |= other.has_namespaced_object;
  has_node |= other.has_node;
  is_in_target |= other.is_in_target;
  is_in_sources |= other.is_in_sources;
}

Time Segment::last_seen() const {
  const bool is_outlier =
      second_newest != Time::min() && later_by(second_newest, std::chrono::days(1)) < traits.newest;
  return is_outlier ? second_newest : traits.newest;
}

}  // namespace recount::capture
