#pragma once

// The canonical encoding of the state, which both snapshots and the digest are made of.

#include <optional>
#include <string>
#include <string_view>

#include "engine/core/world.hpp"

namespace recount::core {

[[nodiscard]] std::string save_snapshot(const World& world, const Rules& rules);

// Nothing if it was taken under other rules, or cannot be read.
[[nodiscard]] std::optional<World> load_snapshot(std::string_view bytes, const Rules& rules);

// XXH3, 128 bits, in hexadecimal.
[[nodiscard]] std::string digest(const World& world);

}  // namespace recount::core
