#pragma once

// Measures how long each manifest blocks an install or an update, so that `why` can still say so
// afterwards.

#include <optional>

#include "engine/kinds/release/machine/feature_gates.hpp"

namespace recount::release {

// Updates `data.holds` from the latest pass. Does nothing if the time is unknown.
void track_holds(Data& data, std::optional<Time> now);

}  // namespace recount::release
