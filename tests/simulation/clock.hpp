#pragma once

// The system's clocks as the simulated host sees them, and the times that an engine may take from
// them. It uses none of the engine's logic.

#include <algorithm>
#include <chrono>
#include <map>
#include <optional>
#include <vector>

#include <recount/time.hpp>

#include "tests/simulation/model.hpp"
#include "tests/support/random.hpp"

namespace recount::test {

class SimulatedClock {
 public:
  static constexpr Time start = std::chrono::sys_days(std::chrono::year(2026) / 1 / 1);

  [[nodiscard]] Time wall() const { return start + elapsed_ + offset_; }
  [[nodiscard]] Duration boot() const { return elapsed_ - booted_; }
  // The latest time that any engine may have used.
  [[nodiscard]] Time latest() const { return latest_; }

  void pass(Duration duration) {
    elapsed_ += duration;
    ceiling_ += duration;
    held_in_this_run_ += duration;
  }
  void reboot() { booted_ = elapsed_; }

  // Sometimes sets the wall clock to a wrong time, or corrects a wrong time. Returns whether it
  // did.
  bool maybe_leap(Random& rng) {
    using namespace std::chrono;
    const Duration before = offset_;
    if (offset_ != right_offset_ && rng.one_in(2)) {
      // Half of the time, the engine's time turns out to have been right.
      if (rng.one_in(2)) right_offset_ = std::max(right_offset_, latest_ - start - elapsed_);
      offset_ = right_offset_;
    } else if (rng.one_in(5)) {
      const minutes jitter(rng.below(30));
      offset_ = right_offset_ + jitter +
                rng.one_of<minutes>({-days(9000), -1h, -1h, 1min, 1min, days(2), days(800)});
    }
    if (offset_ == before) return false;
    first_set_.try_emplace(offset_, elapsed_);
    held_in_this_run_ = {};
    return true;
  }

  // Whether `opening_times` needs the time of the journal's last record.
  [[nodiscard]] bool may_be_far_from_journal() const {
    return wall() < latest_ || wall() > earliest_ + longest_downtime;
  }

  // The times at which an engine that opens now may start.
  [[nodiscard]] std::vector<Time> opening_times(std::optional<Time> last_record) {
    std::vector times{std::max(wall(), last_record.value_or(wall()))};
    if (last_record && wall() > *last_record + longest_downtime) {
      times = {*last_record};
      if (has_held() || has_opened_after_long_gap_) times.push_back(wall());
      has_opened_after_long_gap_ = true;
    }
    earliest_ = std::min(earliest_, times.front());
    latest_ = std::max(latest_, times.back());
    return times;
  }

  void start_run(Time now) {
    ceiling_ = now;
    held_in_this_run_ = {};
  }

  // Checks the time of a running engine.
  void check(Time now) {
    if (has_held()) ceiling_ = std::max(ceiling_, wall());
    require(now <= ceiling_, "a leap forward is not followed until it has lasted");
    require(held_in_this_run_ < hold || now >= wall(),
            "a leap forward that has lasted is followed");
    latest_ = std::max(latest_, now);
  }

 private:
  static constexpr Duration hold = std::chrono::minutes(10);
  static constexpr Duration longest_downtime = std::chrono::years(1);

  [[nodiscard]] bool has_held() const { return elapsed_ - first_set_.at(offset_) >= hold; }

  Duration elapsed_{};
  Duration booted_{};
  Duration offset_{};
  Duration right_offset_{};
  std::map<Duration, Duration> first_set_{{{}, {}}};  // When the clock first had each offset.
  Duration held_in_this_run_{};
  Time ceiling_ = start;  // The latest time that the running engine may have.
  Time earliest_ = start;
  Time latest_ = start;
  bool has_opened_after_long_gap_ = false;
};

}  // namespace recount::test
