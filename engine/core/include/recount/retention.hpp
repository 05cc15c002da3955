#pragma once

#include <cstdint>
#include <optional>

#include <recount/time.hpp>

namespace recount {

// How much history to keep. Records go once either limit is passed, unless a cursor still needs
// them. The state and the idempotency keys always stay.
struct Retention {
  std::optional<Duration> age;  // before the last record
  std::optional<std::uint64_t> bytes;
};

}  // namespace recount
