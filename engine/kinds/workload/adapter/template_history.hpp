#pragma once

// A Deployment keeps each earlier pod template in a ReplicaSet, so even a dump shows its changes.

#include <optional>
#include <vector>

#include "engine/incident/diff/edits.hpp"
#include "engine/incident/why/problem.hpp"

namespace recount::workload {

// The last few changes of the Deployment's template, oldest first.
[[nodiscard]] std::vector<incident::Edit> template_changes(
    const incident::ResourceView& deployment);

// When each of the owner's ReplicaSets began to roll out, in order of revision.
[[nodiscard]] std::vector<Time> rollout_times(const incident::ResourceView& owner);

// The problem of a Deployment that keeps going back and forth between two templates. A dump does
// not show the writes of such a conflict, but the revision numbers count them.
[[nodiscard]] std::optional<incident::Problem> find_alternating_templates(
    const incident::ResourceView& deployment);

}  // namespace recount::workload
