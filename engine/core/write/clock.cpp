#include "engine/core/write/clock.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include <recount/detail/codec.hpp>

namespace recount::core {

MonotonicClock::MonotonicClock(std::function<Time()> given, SystemClocks system,
                               std::optional<ClockNote> stored, const Log& log)
    : log_(&log),
      is_given_(given != nullptr),
      clocks_(std::move(system)),
      stored_(stored),
      note_{.is_given_clock = is_given_},
      age_limit_(is_given_ ? Time::max() : Time::min()) {
  if (is_given_) clocks_.wall = std::move(given);
}

Time MonotonicClock::now(Time head) {
  const ClockReading reading = clocks_.read();
  if (!std::exchange(is_open_, true)) open(head, reading);
  const Time time = is_given_ ? reading.wall : checked_time(head, reading);
  last_ = {time >= head ? time : std::max(head, last_.wall_at(reading.boot)), reading.boot};
  reading_ = reading;
  return last_.wall;
}

void MonotonicClock::open(Time head, ClockReading reading) {
  reading_ = believed_ = reading;
  last_ = {head, reading.boot};
  if (!is_given_) note_ = ClockNote::on_opening(stored_, head, reading);
  if (note_.saw_long_gap && !(stored_ && stored_->confirms_long_gap(reading.wall)))
    believed_.wall = head;
  if (!is_given_ && (believed_.wall != reading.wall || is_well_after(head, reading.wall))) {
    log_->warning("clock_leap",
                  fmt::format("the system clock reads {}, but the journal's last record is of {}; "
                              "the engine's time goes on from that record",
                              format_time(reading.wall), format_time(head)));
  }
  has_unwritten_note_ = !stored_ || encode(*stored_) != encode(note_);
}

// A backward leap is followed at once, as far as the journal allows, since it may be the end of a
// wrong time. Until it has lasted it is not believed, so the clock may return without a wait.
Time MonotonicClock::checked_time(Time head, ClockReading reading) {
  if (!reading_.leads_to(reading)) note_leap(reading);
  const Duration held = reading.boot - note_.since.boot;
  if (held >= hold_before_following || believed_.leads_to(reading)) believed_ = reading;
  if (held >= hold_before_pruning && note_.proven) {
    note_.proven.reset();
    has_unwritten_note_ = true;
  }
  age_limit_.store(note_.age_limit(head, reading), std::memory_order_relaxed);
  return std::min(reading.wall, believed_.wall_at(reading.boot));
}

// The leap may have happened at any moment since the last reading, so the waits count from this
// one.
void MonotonicClock::note_leap(ClockReading reading) {
  const Time expected = reading_.wall_at(reading.boot);
  log_->warning("clock_leap",
                fmt::format("the system clock has leapt from {} to {}; the engine's time {}",
                            format_time(expected), format_time(reading.wall),
                            reading.wall > expected
                                ? "follows a forward leap only once that has lasted 10 minutes"
                                : "never goes back before the journal's last record"));
  const ClockReading proven =
      note_.proven ? ClockReading{*note_.proven, note_.since.boot} : reading_;
  note_ = {.since = reading, .proven = std::min(proven.wall_at(reading.boot), reading.wall)};
  has_unwritten_note_ = true;
}

std::optional<std::string> MonotonicClock::take_unwritten_note() {
  if (!std::exchange(has_unwritten_note_, false)) return std::nullopt;
  return encode(note_);
}

}  // namespace recount::core
