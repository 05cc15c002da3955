#pragma once

// Prints durations for people to read.

#include <string>

#include <recount/time.hpp>

namespace recount::incident {

// Returns text such as "2h3m", "45s" or "300ms". It has at most two units, and the remainder is
// dropped.
[[nodiscard]] std::string format_duration(Duration duration);

}  // namespace recount::incident
