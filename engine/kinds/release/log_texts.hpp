#pragma once

#include <string_view>
#include <vector>

#include "engine/capture/reading.hpp"

namespace recount::release {

// What one message of the cluster-version operator's log tells its ClusterVersion.
[[nodiscard]] std::vector<capture::EncodedEvent> events_in_log(std::string_view text);

}  // namespace recount::release
