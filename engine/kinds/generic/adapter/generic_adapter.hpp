#pragma once

#include "engine/capture/adapter/kind_adapter.hpp"

namespace recount::generic {

[[nodiscard]] capture::KindAdapter make_adapter();

}  // namespace recount::generic
