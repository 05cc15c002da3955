#pragma once

// Finds out what keeps a captured Pod from running as its spec asks.

#include <vector>

#include <recount/kinds/pod.hpp>

#include "engine/capture/syntax/json.hpp"

namespace recount::workload {

// The Pod's own reason comes first, then the scheduler's, then those of its containers in the order
// in which they start, and last that of an in-place resize.
[[nodiscard]] std::vector<Pod::Obstacle> read_obstacles(capture::Json pod);

}  // namespace recount::workload
