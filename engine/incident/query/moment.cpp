#include "engine/incident/query/moment.hpp"

#include <algorithm>
#include <charconv>

#include <fmt/core.h>

#include <recount/error.hpp>

#include "engine/core/replay/history_reader.hpp"

namespace recount::incident {
namespace {

using std::chrono::days;

void check_not_pruned(const journal::Journal& journal, Sequence sequence, std::string_view text) {
  const Sequence base = journal.base();
  if (sequence >= base) return;
  const std::optional<Time> time = core::HistoryReader::stamp_of(journal, base).known();
  throw PrunedError(fmt::format("{}: {} has been pruned; it now starts at {}@{}", journal.name(),
                                text, time ? format_time(*time) + ", which is " : "",
                                number(base)));
}

Moment at_record(const journal::Journal& journal, Sequence sequence) {
  const Time time = sequence == Sequence::none
                        ? Time::min()
                        : core::HistoryReader::stamp_of(journal, sequence).time;
  return {.through = sequence, .time = time == Time::min() ? std::nullopt : std::optional(time)};
}

Moment parse_record_number(const journal::Journal& journal, std::string_view digits) {
  std::uint64_t sequence = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), sequence);
  if (error != std::errc() || end != digits.end() || Sequence{sequence} > journal.head()) {
    throw UsageError(
        fmt::format("there is no record @{}; the last is @{}", digits, number(journal.head())));
  }
  check_not_pruned(journal, Sequence{sequence}, fmt::format("@{}", digits));
  return at_record(journal, Sequence{sequence});
}

// Parses an RFC 3339 time in which the seconds, or the whole time of day, may be left out.
std::optional<Time> parse_partial_time(std::string_view text) {
  constexpr std::size_t up_to_minutes = std::string_view("2026-01-01T00:00").size();
  if (const auto midnight = parse_time(std::string(text) + "T00:00:00")) return midnight;
  if (const auto time = parse_time(text); time || text.size() < up_to_minutes) return time;
  return parse_time(std::string(text).insert(up_to_minutes, ":00"));
}

// Finds the date for a time of day. Throws UsageError unless the journal spans that time of day
// exactly once.
Time resolve_time_of_day(const journal::Journal& journal, Time on_any_day, Time last,
                         std::string_view text) {
  const Time first = at_record(journal, std::max(Sequence{1}, journal.base())).time.value_or(last);
  Time time = std::chrono::floor<days>(first) + (on_any_day - std::chrono::floor<days>(on_any_day));
  // Compare whole seconds, because a user who copies the first record's time leaves out its
  // fraction.
  if (time < std::chrono::floor<std::chrono::seconds>(first)) time += days(1);
  if (time <= last && time + days(1) > last) return time;
  throw UsageError(fmt::format("the source {}runs from {} to {}, and {}; give the date too",
                               journal.base() != Sequence::none ? "has been pruned; it now " : "",
                               format_time(first), format_time(last),
                               time > last ? fmt::format("does not hold {} UTC", text)
                                           : fmt::format("holds {} UTC more than once", text)));
}

Time resolve_time(const journal::Journal& journal, std::string_view text,
                  std::optional<Time> last) {
  if (const std::optional<Time> time = parse_partial_time(text)) return *time;
  const std::optional<Duration> before_end = parse_duration(text);
  const bool short_hour = text.find(':') == 1;
  const std::optional<Time> on_any_day =
      parse_partial_time(fmt::format("2000-01-01T{}{}", short_hour ? "0" : "", text));
  if (!before_end && !on_any_day) {
    throw UsageError(
        fmt::format("\"{}\" is not a time; write it as 2026-01-31T10:00:05Z, 10:00:05, "
                    "@123 for a record, or 10m for that long before the end",
                    text));
  }
  if (!last)
    throw UsageError(
        fmt::format("the source has no timestamps, so it cannot be asked about \"{}\"", text));
  if (before_end) return *last - *before_end;
  return resolve_time_of_day(journal, *on_any_day, *last, text);
}

}  // namespace

Moment end_of_journal(const journal::Journal& journal) {
  return at_record(journal, journal.head());
}

Moment parse_moment(const journal::Journal& journal, std::string_view text) {
  if (text.starts_with('@')) return parse_record_number(journal, text.substr(1));
  const std::optional<Time> last = end_of_journal(journal).time;
  const Time time = resolve_time(journal, text, last);
  const Sequence through = core::HistoryReader::last_record_at_or_before(journal, time);
  check_not_pruned(journal, through, format_time(time));
  return {
      .through = through, .time = time, .is_record = false, .is_beyond_end = last && time > *last};
}

void seek_to(core::HistoryReader& reader, const Moment& moment) {
  reader.seek(moment.through);
  if (!moment.is_record && moment.time) reader.fire_timers(*moment.time);
}

bool is_estimated(const journal::Journal& journal, const Moment& moment) {
  return moment.through != Sequence::none &&
         core::HistoryReader::stamp_of(journal, moment.through).timing == Timing::estimated;
}

Sequence last_record_before(const journal::Journal& journal, const std::optional<Moment>& moment) {
  if (!moment) return Sequence::none;
  if (!moment->is_record && moment->time)
    return core::HistoryReader::last_record_at_or_before(journal, *moment->time - Duration(1));
  return moment->through == Sequence::none ? Sequence::none : moment->through - 1;
}

}  // namespace recount::incident
