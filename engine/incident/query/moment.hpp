#pragma once

// Turns the times and record numbers that users type into positions in a journal's history.

#include <optional>
#include <string_view>

#include <recount/time.hpp>

#include "engine/incident/text/duration.hpp"
#include "journal/journal.hpp"

namespace recount::core {
class HistoryReader;
}

namespace recount::incident {

// A position in a journal's history.
struct Moment {
  Sequence through{};  // the last record that is included
  // Never earlier than the time of that record. Empty if no time is known.
  std::optional<Time> time;
  bool is_record = true;  // the moment was given as a record, not as a time
  bool is_beyond_end = false;
};

[[nodiscard]] Moment end_of_journal(const journal::Journal& journal);

// Accepts an RFC 3339 time (the seconds or the whole time of day may be left out), a time of day
// alone, "@123" for a record, or a duration such as "10m" for that long before the end. Throws
// UsageError for anything else, and PrunedError if the moment has been pruned.
[[nodiscard]] Moment parse_moment(const journal::Journal& journal, std::string_view text);

// Moves the reader to the moment. If the moment was given as a time, this also fires the timers
// that are due by that time.
void seek_to(core::HistoryReader& reader, const Moment& moment);
// Whether the time of the moment's last record is an estimate.
[[nodiscard]] bool is_estimated(const journal::Journal& journal, const Moment& moment);

// The last record strictly before the moment, or `Sequence::none` if `moment` is empty.
[[nodiscard]] Sequence last_record_before(const journal::Journal& journal,
                                          const std::optional<Moment>& moment);

}  // namespace recount::incident
