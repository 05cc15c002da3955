#pragma once

// The time types that records, timers and conditions use.

#include <array>
#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace recount {

using Duration = std::chrono::nanoseconds;
// A time in UTC, with nanosecond precision.
using Time = std::chrono::sys_time<Duration>;

// How a record got its time. A host's records are always `measured`. An import estimates the times
// that a capture lacks. A record whose time is `unknown` carries the time of the record before it.
enum class Timing : std::uint8_t { measured, estimated, unknown };
constexpr auto names(Timing /*unused*/) { return std::array{"measured", "estimated", "unknown"}; }

// The time of a record, and how reliable that time is.
struct Stamp {
  Time time = Time::min();
  Timing timing = Timing::unknown;

  // Returns the time, or nothing if it is unknown.
  [[nodiscard]] std::optional<Time> known() const {
    return timing == Timing::unknown ? std::nullopt : std::optional(time);
  }
  void serialize(auto& archive) { archive(time, timing); }
  bool operator==(const Stamp&) const = default;
};

// Formats a time as RFC 3339 in UTC, with as many fractional digits as it needs: 0, 3, 6 or 9.
[[nodiscard]] std::string format_time(Time time);

// Parses RFC 3339. It also accepts a space in place of the T, and a missing zone, which means UTC.
// Returns nothing for any other text, and for years outside 1971 to 2199, because such times are
// placeholders for "never".
[[nodiscard]] std::optional<Time> parse_time(std::string_view text);

// Returns `time + duration` without overflow: the result is at most `Time::max()`. A negative
// duration counts as zero. Use it to compute the deadline of an `At` timer.
[[nodiscard]] constexpr Time later_by(Time time, Duration duration) {
  if (duration <= Duration::zero()) return time;
  return time > Time::max() - duration ? Time::max() : time + duration;
}

}  // namespace recount
