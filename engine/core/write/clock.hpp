#pragma once

// The clock that gives new records their time.

#include <algorithm>
#include <chrono>
#include <functional>
#include <utility>

#include <recount/time.hpp>

namespace recount::core {

// Follows the wall clock, but never returns a time before the journal's last record. While the wall
// clock is behind the journal, the time advances at the pace of std::chrono::steady_clock, so that
// timers still fire. A Writer owns the clock and serialises the calls.
class MonotonicClock {
 public:
  // An empty `wall_clock` stands for the system clock.
  explicit MonotonicClock(std::function<Time()> wall_clock) : wall_clock_(std::move(wall_clock)) {}

  // `head` is the time of the journal's last record.
  [[nodiscard]] Time now(Time head) {
    const Time wall = wall_clock_ ? wall_clock_() : Time(std::chrono::system_clock::now());
    const auto steady = std::chrono::steady_clock::now();
    last_ = wall >= head ? wall : std::max(head, later_by(last_, steady - read_at_));
    read_at_ = steady;
    skew_ = last_ - wall;
    return last_;
  }

  // How far the last result of `now` was ahead of the wall clock.
  [[nodiscard]] Duration skew() const { return skew_; }
  [[nodiscard]] bool is_system_clock() const { return !wall_clock_; }

 private:
  std::function<Time()> wall_clock_;
  Time last_ = Time::min();  // The last result of `now`, which was computed at `read_at_`.
  std::chrono::steady_clock::time_point read_at_ = std::chrono::steady_clock::now();
  Duration skew_{};
};

}  // namespace recount::core
