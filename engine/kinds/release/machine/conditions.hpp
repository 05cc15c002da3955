#pragma once

// What a ClusterVersion says of its last pass.

#include <optional>
#include <string>

#include "engine/kinds/release/machine/feature_gates.hpp"

namespace recount::release {

// The reason of a condition that a capture gives no ground for.
inline constexpr std::string_view not_in_capture = "NotInCapture";

// How long an operator may have that fault in an upgrade before it is called out.
[[nodiscard]] Duration wait_limit(std::string_view reason, std::string_view operator_name);

// Sets `data.conditions`, and `data.next_limit` to when time alone would next change them.
void update_conditions(Data& data, const FeatureGates& features, std::optional<Time> now);

}  // namespace recount::release
