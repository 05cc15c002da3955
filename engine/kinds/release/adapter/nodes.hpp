#pragma once

// Diagnoses MachineConfigPools and the Nodes that they update, which is where the cause of an
// operator's failure often lies.

#include <string_view>

#include "engine/incident/why/diagnosis.hpp"

namespace recount::release {

inline constexpr std::string_view pool_kind = "machineconfiguration.openshift.io/MachineConfigPool";

[[nodiscard]] bool is_control_plane_node(capture::Json node);

// Reports a pool that is paused, degraded or slow to update. The Nodes of a degraded or updating
// pool become its dependencies.
void diagnose_pool(const incident::ResourceView& pool, incident::Diagnosis& diagnosis);
// Reports only the problems in the annotations that the machine-config daemon puts on the Node.
void diagnose_node_update(const incident::ResourceView& node, incident::Diagnosis& diagnosis);

// Adds each Node that the condition's message blames to the dependencies of the diagnosis. If the
// capture lacks the Node, adds a problem that blames the Node instead.
void add_blamed_nodes(const incident::ClusterView& cluster, const Condition& condition,
                      incident::Diagnosis& diagnosis);

}  // namespace recount::release
