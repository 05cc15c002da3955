#pragma once

// Diagnoses a ClusterOperator, and says how it stands in the update of its ClusterVersion.

#include <string_view>

#include <recount/kinds/cluster_version.hpp>

#include "engine/incident/why/diagnosis.hpp"

namespace recount::release {

void diagnose_operator(const incident::ResourceView& component, incident::Diagnosis& diagnosis);

// Returns false only if an update is in progress and has not got to this operator yet.
[[nodiscard]] bool has_update_reached(const ClusterVersion::Data& version,
                                      const std::string& operator_name);
[[nodiscard]] bool has_update_reached(const incident::ResourceView& component);

// Returns how long an operator may take to update. The cluster-version operator allows the same
// times.
[[nodiscard]] Duration operator_grace_period(std::string_view operator_name);

// Returns the reported status, or the derived status if there is none, as for a resource that a
// host drives.
[[nodiscard]] Status effective_status(const incident::ResourceView& resource);

}  // namespace recount::release
