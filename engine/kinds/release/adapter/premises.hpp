#pragma once

#include <string>
#include <vector>

#include "engine/capture/kube/observation.hpp"

namespace recount::release {

// What the user says of a capture's ClusterVersion. Both throw Error for bad input.
[[nodiscard]] capture::Observation payload_premise(const std::string& folder);
// Each is "OPERATOR=LEVEL".
[[nodiscard]] capture::Observation levels_premise(const std::vector<std::string>& levels);

}  // namespace recount::release
