#pragma once

// Converts a captured object of any kind into events for the generic machine.

#include "engine/capture/adapter/kind_adapter.hpp"

namespace recount::generic {

// The fallback adapter, which is used when no family has an adapter for an object's kind.
[[nodiscard]] capture::KindAdapter make_adapter();

}  // namespace recount::generic
