#pragma once

// Moves resources between the StateStores of a replay's partitions.

#include <span>

#include "engine/core/state/state_store.hpp"

namespace recount::core {

// Moves the resources with their statuses, timers and links. They must have machines, and
// include all their own parents and children. `to` must have none of their names.
void move_resources(std::span<Resource* const> resources, StateStore& from, StateStore& to);

}  // namespace recount::core
