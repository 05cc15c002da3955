#pragma once

#include "engine/capture/adapter/kind_adapter.hpp"

namespace recount::generic {

[[nodiscard]] capture::Reading reading();

}  // namespace recount::generic
