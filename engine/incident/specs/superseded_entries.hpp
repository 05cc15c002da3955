#pragma once

// A status may list one entry for each controller or parent that reports on the object, as a
// route's does. Controllers often fail to remove an entry that no longer applies.

#include <vector>

#include "engine/capture/syntax/json.hpp"

namespace recount::incident {

// For each entry of a list, whether another entry replaces it. That is so if the other describes a
// newer generation, or if another controller has accepted the object for the same ancestor.
[[nodiscard]] std::vector<bool> superseded_entries(const std::vector<capture::Json>& entries);

}  // namespace recount::incident
