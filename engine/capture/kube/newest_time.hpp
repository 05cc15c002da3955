#pragma once

// Reads the timestamps inside objects. A dump or a watch stream has no times of its own, so an
// import estimates them from these timestamps.

#include <optional>

#include "engine/capture/syntax/json.hpp"

namespace recount::capture {

// The newest timestamp in the object that records a past event. The object cannot have been
// captured before that time. Deadlines, expiry times and other times that may be in the future are
// ignored. So are all times after `latest`.
[[nodiscard]] std::optional<Time> newest_time(Json object, Time latest = Time::max());

// When the deletion of the object was requested. Returns nothing if the metadata does not show
// that.
[[nodiscard]] std::optional<Time> deletion_request_time(Json metadata);
// The first and the last occurrence of a core Event.
[[nodiscard]] std::optional<Time> event_first_time(Json event);
[[nodiscard]] std::optional<Time> event_last_time(Json event);

}  // namespace recount::capture
