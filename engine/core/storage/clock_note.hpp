#pragma once

// What a journal remembers about the system clock, so that a restart does not make a wrong clock
// look right. See "A wrong clock" in docs/durability.md.

#include <chrono>
#include <functional>
#include <optional>

#include <recount/time.hpp>

#include "journal/journal.hpp"

namespace recount::core {

// The system clock may step by this much without that being a leap.
inline constexpr Duration largest_clock_step = std::chrono::seconds(5);
// How long the system clock must hold before its time is used to measure the age of records.
inline constexpr Duration hold_before_pruning = std::chrono::hours(1);
// A longer gap between the last record and an open counts as a leap.
inline constexpr Duration longest_downtime = std::chrono::years(1);

// Whether `time` is after `other` by more than a small step of the clock.
[[nodiscard]] constexpr bool is_well_after(Time time, Time other) {
  return time > later_by(other, largest_clock_step);
}

// A time of day, and the time since boot at the same moment.
struct ClockReading {
  Time wall{};
  Duration boot{};

  // What the time of day would be at `later_boot`, had the clock not been set since this reading.
  [[nodiscard]] Time wall_at(Duration later_boot) const {
    return later_by(wall, later_boot - boot);
  }
  // Whether the clock has run from this reading to `later` without a leap or a reboot.
  [[nodiscard]] bool leads_to(ClockReading later) const {
    const Time expected = wall_at(later.boot);
    return later.boot >= boot && !is_well_after(later.wall, expected) &&
           !is_well_after(expected, later.wall);
  }
  void serialize(auto& archive) { archive(wall, boot); }
};

// The two clocks of the operating system. A test sets both functions to stand in for them.
struct SystemClocks {
  std::function<Time()> wall;      // Empty for CLOCK_REALTIME.
  std::function<Duration()> boot;  // Empty for CLOCK_BOOTTIME, which also runs during a suspend.

  [[nodiscard]] ClockReading read() const;
};

// The note is stored beside the records, and is not part of the history or of the state.
struct ClockNote {
  // Whether the last writer had a clock from Options::clock. The other fields are then unused.
  bool is_given_clock = false;
  // The first reading after the last leap or gap. The clock has held since then.
  ClockReading since;
  // What the time would have been at `since` without the leaps and gaps that have not yet held for
  // `hold_before_pruning`. It is empty once they all have.
  std::optional<Time> proven;
  // Whether a writer opened the journal after a gap of more than `longest_downtime`, and the clock
  // has not leapt since.
  bool saw_long_gap = false;

  // Returns the note with which a writer starts that opens a journal at `now`. `head` is the time
  // of the last record, or `Time::min()` if there is none.
  [[nodiscard]] static ClockNote on_opening(const std::optional<ClockNote>& stored, Time head,
                                            ClockReading now);
  // Whether an open at `wall` is the second one to find the same long gap.
  [[nodiscard]] bool confirms_long_gap(Time wall) const;
  // The latest time from which the age of records may be measured. The clock must have held from
  // `since` to `now`. Returns `Time::min()` if the journal is ahead of the clock.
  [[nodiscard]] Time age_limit(Time head, ClockReading now) const;

  void serialize(auto& archive) { archive(is_given_clock, since, proven, saw_long_gap); }
};

// Returns nothing if the journal has no note, or if the note cannot be decoded.
[[nodiscard]] std::optional<ClockNote> read_clock_note(const journal::Journal& journal);

// The `age_limit` for pruning a journal that has no writer.
[[nodiscard]] Time offline_age_limit(const journal::Journal& journal, ClockReading now);

}  // namespace recount::core
