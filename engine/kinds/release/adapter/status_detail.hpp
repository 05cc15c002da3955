#pragma once

// The extra facts, tables and remarks that `recount status` prints for the release kinds.

#include <optional>

#include <recount/kinds/cluster_version.hpp>

#include "engine/incident/query/detail.hpp"

namespace recount::release {

// Describes a ClusterVersion's gates, failed manifests and recent history, and how the derived
// blockers differ from the reported ones. Returns nothing if nothing is known yet.
[[nodiscard]] std::optional<incident::Detail> cluster_version_detail(
    const ClusterVersion::Data& data, const incident::DetailContext& context);
// Says whether an operator holds its gate, and lists the versions that it reports.
[[nodiscard]] incident::Detail cluster_operator_detail(const ClusterOperator::Data& data,
                                                       const incident::DetailContext& context);

}  // namespace recount::release
