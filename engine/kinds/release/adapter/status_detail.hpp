#pragma once

#include <optional>

#include <recount/kinds/cluster_version.hpp>

#include "engine/incident/query/detail.hpp"

namespace recount::release {

// Of a write that was refused, as a sentence.
[[nodiscard]] std::optional<std::string> probable_cause(const ClusterVersion::Data& data,
                                                        const Fault& fault);

// Its levels and gates, what holds them, and how that compares with what it reports.
[[nodiscard]] std::optional<incident::Detail> cluster_version_detail(
    const ClusterVersion::Data& data, const incident::DetailContext& context);
[[nodiscard]] incident::Detail cluster_operator_detail(const ClusterOperator::Data& data,
                                                       const incident::DetailContext& context);

}  // namespace recount::release
