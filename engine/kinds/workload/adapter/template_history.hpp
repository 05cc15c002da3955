#pragma once

// A Deployment keeps each earlier pod template in a ReplicaSet, so even a dump shows its changes.

#include <optional>
#include <vector>

#include "engine/incident/diff/edits.hpp"
#include "engine/incident/query/cluster_view.hpp"

namespace recount::workload {

// The last few changes of the Deployment's template, oldest first.
[[nodiscard]] std::vector<incident::Edit> template_changes(
    const incident::ResourceView& deployment);

// When each of the owner's ReplicaSets began to roll out, in order of revision.
[[nodiscard]] std::vector<Time> rollout_times(const incident::ResourceView& owner);

}  // namespace recount::workload
