#pragma once

// Derives terminatingReplicas for the ReplicaSets and Deployments whose controller reports it.

#include "engine/incident/query/cluster_view.hpp"

namespace recount::workload {

// Adds the count to `derived` if the reported status has it and the other counts are known.
void add_terminating_count(const incident::ResourceView& owner, Status& derived);

}  // namespace recount::workload
