#pragma once

// What the Pods of a workload show about its past.

#include <optional>
#include <vector>

#include "engine/incident/query/cluster_view.hpp"

namespace recount::workload {

// The Pods that the resource owns, directly or through its ReplicaSets or Jobs.
[[nodiscard]] std::vector<incident::ResourceView> pods_below(const incident::ResourceView& owner);

// When the workload last created a Pod that went on to work. Pods from the last seconds before
// `failure` do not count, because the change that failed may have created them too.
[[nodiscard]] std::optional<Time> last_working_pod(const incident::ResourceView& owner,
                                                   std::optional<Time> failure);

// The last time that anything happened to the workload or to what it owns.
[[nodiscard]] std::optional<Time> last_activity(const incident::ResourceView& owner);

// The longest that one of a few ready Pods of the workload took to become ready.
[[nodiscard]] Duration slowest_start(const incident::ResourceView& owner);

}  // namespace recount::workload
