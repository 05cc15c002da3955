#pragma once

// Parses the messages in the cluster-version operator's log into ClusterVersion events.

#include <string_view>
#include <vector>

#include <recount/kinds/cluster_version.hpp>

#include "engine/capture/adapter/kind_adapter.hpp"

namespace recount::release {

// Returns the events for one log message. Most messages have none.
[[nodiscard]] std::vector<capture::EncodedEvent> parse_log_message(std::string_view text);

}  // namespace recount::release
