#pragma once

// The clock that gives new records their time. See "A wrong clock" in docs/durability.md.

#include <atomic>
#include <chrono>
#include <functional>
#include <optional>
#include <string>

#include <recount/time.hpp>

#include "engine/core/model/log.hpp"
#include "engine/core/storage/clock_note.hpp"

namespace recount::core {

// How long a leap of the system clock must last before it is believed.
inline constexpr Duration hold_before_following = std::chrono::minutes(10);

// Follows the wall clock, but never returns a time before the journal's last record, and follows a
// forward leap of the system clock only once the leap has lasted. Meanwhile the time advances at
// the pace of the boot clock, so that timers still fire.
//
// A Writer owns the clock and serialises the calls, except that any thread may call `age_limit`.
class MonotonicClock {
 public:
  // If `given` is set, it is trusted, and takes the place of the system's wall clock. `stored` is
  // the journal's note. The log must outlive the clock.
  MonotonicClock(std::function<Time()> given, SystemClocks system, std::optional<ClockNote> stored,
                 const Log& log);

  // `head` is the time of the journal's last record. The first call counts as the time of opening.
  [[nodiscard]] Time now(Time head);

  // How far the last result of `now` was ahead of the wall clock. It is negative during a leap that
  // is not followed yet.
  [[nodiscard]] Duration skew() const { return last_.wall - reading_.wall; }
  [[nodiscard]] bool is_given() const { return is_given_; }
  // Whether time passes without anybody moving it, so that timers need a thread.
  [[nodiscard]] bool runs_by_itself() const { return !clocks_.wall; }
  // The latest time from which the age of records may be measured, as of the last call of `now`.
  [[nodiscard]] Time age_limit() const { return age_limit_.load(std::memory_order_relaxed); }

  [[nodiscard]] bool has_unwritten_note() const { return has_unwritten_note_; }
  // Returns the encoded note if it has changed. It must be stored no later than the records that
  // have got their time from this clock.
  [[nodiscard]] std::optional<std::string> take_unwritten_note();

 private:
  void open(Time head, ClockReading reading);
  void note_leap(ClockReading reading);
  [[nodiscard]] Time checked_time(Time head, ClockReading reading);

  const Log* log_;
  bool is_given_;
  SystemClocks clocks_;
  std::optional<ClockNote> stored_;
  ClockNote note_;
  bool has_unwritten_note_ = false;
  bool is_open_ = false;
  ClockReading reading_;   // The last reading of the clocks.
  ClockReading believed_;  // The last reading that was not part of an unconfirmed leap.
  ClockReading last_;      // The last result of `now`.
  std::atomic<Time> age_limit_;
};

}  // namespace recount::core
