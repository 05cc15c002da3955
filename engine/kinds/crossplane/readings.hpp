#pragma once

#include <vector>

#include "engine/capture/reading.hpp"

namespace recount::crossplane {

// In the order in which their shapes are to be tried.
[[nodiscard]] std::vector<capture::Reading> readings();

}  // namespace recount::crossplane
