#pragma once

#include <optional>

#include "engine/capture/syntax/json.hpp"

namespace recount::capture {

// The latest time at which the object says that something had happened to it. It was captured no
// earlier. Deadlines, expiries and other times that may lie ahead do not count.
[[nodiscard]] std::optional<Time> newest_time(Json object);

[[nodiscard]] std::optional<Time> deletion_request_time(Json metadata);
// When a core Event first happened, and last.
[[nodiscard]] std::optional<Time> event_first_time(Json event);
[[nodiscard]] std::optional<Time> event_last_time(Json event);

}  // namespace recount::capture
