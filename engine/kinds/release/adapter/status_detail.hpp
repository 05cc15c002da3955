#pragma once

#include <optional>

#include <recount/kinds/cluster_version.hpp>

#include "engine/incident/query/detail.hpp"

namespace recount::release {

// Of a write that was refused, as a sentence.
[[nodiscard]] std::optional<std::string> probable_cause(const ClusterVersion::Data& data,
                                                        const Fault& fault);

// Its levels and gates, what holds them, and how that compares with what it reports.
[[nodiscard]] std::optional<incident::Detail> detail_of_version(const ClusterVersion::Data& data,
                                                                const incident::Occasion& occasion);
[[nodiscard]] incident::Detail detail_of_operator(const ClusterOperator::Data& data,
                                                  const incident::Occasion& occasion);

}  // namespace recount::release
