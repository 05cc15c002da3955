#pragma once

// Parses durations as Kubernetes tools and objects write them.

#include <optional>
#include <string_view>

#include <recount/time.hpp>

namespace recount::incident {

// Accepts what Go's time.ParseDuration accepts, and also the unit "d" for 24 hours. A duration is
// an optional sign followed by one or more decimal numbers, each with a unit: "300ms", "1.5h",
// ".5s", "-1h30m". The units are ns, us (or µs), ms, s, m, h and d. Only "0" needs no unit.
//
// Returns nothing if the text is malformed, or if the value does not fit in a Duration (about 292
// years). The result can be negative. Any fraction of a nanosecond is dropped.
[[nodiscard]] std::optional<Duration> parse_duration(std::string_view text);

}  // namespace recount::incident
