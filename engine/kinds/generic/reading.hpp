#pragma once

#include "engine/capture/reading.hpp"

namespace recount::generic {

[[nodiscard]] capture::Reading reading();

}  // namespace recount::generic
