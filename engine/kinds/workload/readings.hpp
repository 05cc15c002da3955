#pragma once

#include <vector>

#include "engine/capture/reading.hpp"

namespace recount::workload {

// For Pod, ReplicaSet, Deployment and StatefulSet.
[[nodiscard]] std::vector<capture::Reading> readings();

}  // namespace recount::workload
