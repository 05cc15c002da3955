#pragma once

// A payload for a capture that came without one.

#include <map>
#include <string>

#include <recount/kinds/cluster_operator.hpp>

namespace recount::release {

// A gate for each operator that OpenShift is known to ship, that a ClusterVersion owns, or that is
// among `levels`, which override the known ones.
[[nodiscard]] Payload infer_payload(
    const std::map<std::string, ClusterOperator::Summary>& operators,
    const std::map<std::string, std::string>& levels);

[[nodiscard]] bool has_known_level(std::string_view operator_name);

}  // namespace recount::release
