#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace recount {

using Duration = std::chrono::nanoseconds;
using Time = std::chrono::sys_time<Duration>;

// How a record got its time. One of unknown time carries that of the record before it.
enum class Timing : std::uint8_t { measured, estimated, unknown };
constexpr auto names(Timing /*unused*/) { return std::array{"measured", "estimated", "unknown"}; }

struct Stamp {
  Time time = Time::min();
  Timing timing = Timing::unknown;

  [[nodiscard]] std::optional<Time> known() const {
    return timing == Timing::unknown ? std::nullopt : std::optional(time);
  }
  void serialize(auto& archive) { archive(time, timing); }
  bool operator==(const Stamp&) const = default;
};

// RFC 3339 in UTC, with as many fraction digits as it needs: 0, 3, 6 or 9.
[[nodiscard]] std::string format_time(Time time);

// Reads RFC 3339, also with a space for the T, or with no zone, which means UTC. Gives nothing for
// other text and for years outside 1971 to 2199, which is where placeholders for "never" lie.
[[nodiscard]] std::optional<Time> parse_time(std::string_view text);

// `time + duration`, held at the last time that there is.
[[nodiscard]] constexpr Time later_by(Time time, Duration duration) {
  if (duration <= Duration::zero()) return time;
  return time > Time::max() - duration ? Time::max() : time + duration;
}

}  // namespace recount
