#include "engine/core/storage/clock_note.hpp"

#include <algorithm>
#include <ctime>

#include <recount/detail/codec.hpp>
#include <recount/error.hpp>

#include "engine/core/storage/index.hpp"

namespace recount::core {
namespace {

Duration read_posix_clock(clockid_t clock) {
  constexpr auto limit = std::chrono::floor<std::chrono::seconds>(Duration::max()).count() - 1;
  timespec time{};
  ::clock_gettime(clock, &time);
  return std::chrono::seconds(std::clamp<std::int64_t>(time.tv_sec, -limit, limit)) +
         Duration(time.tv_nsec);
}

// Whether the clock has held for long enough between two readings. Within one boot, the boot clock
// shows that. After a reboot, the only evidence is that the clock has gone on by a plausible time.
bool has_held_between(ClockReading earlier, ClockReading later) {
  if (later.boot >= earlier.boot)
    return earlier.leads_to(later) && later.boot - earlier.boot >= hold_before_pruning;
  return later.wall >= later_by(earlier.wall, hold_before_pruning) &&
         later.wall <= later_by(earlier.wall, longest_downtime);
}

}  // namespace

ClockReading SystemClocks::read() const {
  return {.wall = wall ? wall() : Time(read_posix_clock(CLOCK_REALTIME)),
          .boot = boot ? boot() : read_posix_clock(CLOCK_BOOTTIME)};
}

ClockNote ClockNote::on_opening(const std::optional<ClockNote>& stored, Time head,
                                ClockReading now) {
  if (head == Time::min()) return {.since = now, .proven = now.wall};
  ClockNote note{.since = now,
                 .proven = std::min(head, now.wall),
                 .saw_long_gap = now.wall > later_by(head, longest_downtime)};
  if (!stored || !stored->proven || has_held_between(stored->since, now)) return note;
  // The last writer was still waiting, so its records may have a wrong time. Continue its wait.
  if (stored->since.leads_to(now)) note.since = stored->since;
  note.proven = std::min(*note.proven, *stored->proven);
  return note;
}

bool ClockNote::confirms_long_gap(Time wall) const {
  return saw_long_gap && !is_well_after(since.wall, wall) &&
         wall <= later_by(since.wall, longest_downtime);
}

Time ClockNote::age_limit(Time head, ClockReading now) const {
  if (is_well_after(head, now.wall)) return Time::min();
  return proven ? later_by(*proven, now.boot - since.boot) : now.wall;
}

std::optional<ClockNote> read_clock_note(const journal::Journal& journal) try {
  const std::optional<std::string> bytes = journal.clock_note();
  if (!bytes) return std::nullopt;
  const auto note = decode<ClockNote>(*bytes);
  return note.since.boot < Duration::zero() ? std::nullopt : std::optional(note);
} catch (const DamageError&) {
  return std::nullopt;
}

Time offline_age_limit(const journal::Journal& journal, ClockReading now) {
  const std::optional<ClockNote> stored = read_clock_note(journal);
  if (journal.head() == Sequence::none || (stored && stored->is_given_clock)) return Time::max();
  const Time head = stamp_of(journal, journal.head()).time;
  return ClockNote::on_opening(stored, head, now).age_limit(head, now);
}

}  // namespace recount::core
