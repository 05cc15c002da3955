#pragma once

// Says what made the latest install or update slow, once that no longer holds it.

#include <optional>
#include <string>
#include <vector>

#include <recount/kinds/cluster_version.hpp>

namespace recount::release {

// Returns whole sentences. There are none if the work was not slow, or ended over a day before
// `now`.
[[nodiscard]] std::vector<std::string> describe_past_delays(const ClusterVersion::Data& data,
                                                            std::optional<Time> now);

}  // namespace recount::release
