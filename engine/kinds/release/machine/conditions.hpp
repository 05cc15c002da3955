#pragma once

// Derives a ClusterVersion's conditions from its latest pass.

#include <optional>
#include <string>

#include "engine/kinds/release/machine/feature_gates.hpp"

namespace recount::release {

// The reason of a condition that is Unknown because the capture lacks the facts to derive it.
inline constexpr std::string_view not_in_capture = "NotInCapture";

// Returns the grace period of an operator whose gate fails for `reason` during an upgrade. Failing
// stays False for that long.
[[nodiscard]] Duration wait_limit(std::string_view reason, std::string_view operator_name);

// Sets `data.conditions`. Also sets `data.next_limit` to the time at which the conditions would
// next change without any event.
void update_conditions(Data& data, const FeatureGates& features, std::optional<Time> now);

}  // namespace recount::release
