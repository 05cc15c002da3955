#pragma once

// What an answer must admit about the capture behind it.

#include <cstddef>
#include <map>
#include <string>
#include <vector>

#include "engine/core/world.hpp"

namespace recount::incident {

[[nodiscard]] std::vector<std::string> gap_warnings(const core::World& world);

// For each resource with descendants that may be out of date, how many they are.
[[nodiscard]] std::map<Incarnation, std::size_t> doubtful_descendants(const core::World& world);

}  // namespace recount::incident
