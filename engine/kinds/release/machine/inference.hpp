#pragma once

// Infers a payload from the ClusterOperators in a capture, for when the user gives no `--payload`.

#include <map>
#include <string>

#include <recount/kinds/cluster_operator.hpp>

namespace recount::release {

// Returns a payload that consists only of gates. An operator gets a gate if OpenShift is known to
// ship it, if a ClusterVersion owns it, or if `levels` names it. `levels` overrides the built-in
// run levels.
[[nodiscard]] Payload infer_payload(
    const std::map<std::string, ClusterOperator::Summary>& operators,
    const std::map<std::string, std::string>& levels);

// Returns whether the operator has a built-in run level.
[[nodiscard]] bool has_known_level(std::string_view operator_name);

}  // namespace recount::release
