#pragma once

// Weighs the evidence, and joins the segments that come from one cluster.

#include <map>
#include <set>
#include <string>
#include <vector>

#include "engine/capture/clusters/cluster_facts.hpp"

namespace recount::capture {

// Segments that the evidence places in one cluster. Two groups may still be the same cluster,
// unless they are rivals.
struct ClusterGroup {
  std::vector<SegmentNumber> segments;
  ClusterTraits traits;
  std::uint64_t objects = 0;
  // The groups that are known to be other clusters, by their indexes, each with a clause that says
  // how this group differs.
  std::map<std::size_t, std::string> rivals;
};

// Every segment is in one group. The groups are in the order of their first segments. A segment
// whose evidence points to two clusters equally is joined to neither.
[[nodiscard]] std::vector<ClusterGroup> group_by_cluster(ClusterFacts& facts);

}  // namespace recount::capture
