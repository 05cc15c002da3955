#pragma once

#include <algorithm>
#include <chrono>
#include <functional>

#include <recount/time.hpp>

namespace recount::core {

// Tells a time that is never behind the journal's. While the clock is, time goes on at the pace of
// the monotonic clock.
class MonotonicClock {
 public:
  // With no clock, it reads the system's.
  explicit MonotonicClock(std::function<Time()> clock) : clock_(std::move(clock)) {}

  [[nodiscard]] Time now(Time head) {
    const Time wall = clock_ ? clock_() : Time(std::chrono::system_clock::now());
    const auto steady = std::chrono::steady_clock::now();
    last_ = wall >= head ? wall : std::max(head, later_by(last_, steady - read_at_));
    read_at_ = steady;
    skew_ = last_ - wall;
    return last_;
  }

  [[nodiscard]] Duration skew() const { return skew_; }
  [[nodiscard]] bool is_real() const { return !clock_; }

 private:
  std::function<Time()> clock_;
  Time last_ = Time::min();
  std::chrono::steady_clock::time_point read_at_ = std::chrono::steady_clock::now();
  Duration skew_{};
};

}  // namespace recount::core
