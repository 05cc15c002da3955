#pragma once

#include <string_view>
#include <vector>

#include <recount/kinds/cluster_version.hpp>

#include "engine/capture/adapter/kind_adapter.hpp"

namespace recount::release {

// What one message of the cluster-version operator's log tells its ClusterVersion.
[[nodiscard]] std::vector<capture::EncodedEvent> parse_log_message(std::string_view text);

// The writes that a message, in the log or in a condition, says were refused.
[[nodiscard]] std::vector<ClusterVersion::ManifestFailed> parse_refused_writes(
    std::string_view message);

}  // namespace recount::release
