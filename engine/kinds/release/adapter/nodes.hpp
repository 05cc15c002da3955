#pragma once

// Beneath the operators: MachineConfigPools, and the Nodes that they update.

#include <string_view>

#include "engine/incident/why/diagnosis.hpp"

namespace recount::release {

inline constexpr std::string_view pool_kind = "machineconfiguration.openshift.io/MachineConfigPool";

[[nodiscard]] bool is_control_plane_node(capture::Json node);

void diagnose_pool(const incident::ResourceView& pool, incident::Diagnosis& diagnosis);
// Only what the machine-config daemon says of it.
void diagnose_node_update(const incident::ResourceView& node, incident::Diagnosis& diagnosis);

// Takes each Node that the message blames as a lead or, if the capture lacks it, as a culprit.
void add_blamed_nodes(const incident::ClusterView& cluster, const Condition& condition,
                      incident::Diagnosis& diagnosis);

}  // namespace recount::release
