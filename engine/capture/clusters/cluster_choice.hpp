#pragma once

// Decides which cluster an import reads, or refuses the import.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "engine/capture/clusters/cluster_facts.hpp"
#include "engine/capture/kube/import_stats.hpp"

namespace recount::capture {

// What an import does with a segment.
enum class Placement : std::uint8_t {
  kept,
  other_cluster,
  unknown_cluster,  // left out, because it may be from any of the clusters
};

// Returns the placement of each segment. `wanted` is the value of --cluster. Warns of what is left
// out without having been asked for. Throws ClusterError if there are several clusters and none is
// chosen, if `wanted` does not name one cluster, or if the target journal holds another cluster.
[[nodiscard]] std::vector<Placement> choose_cluster(ClusterFacts facts,
                                                    const std::optional<std::string>& wanted,
                                                    ImportStats& stats);

}  // namespace recount::capture
