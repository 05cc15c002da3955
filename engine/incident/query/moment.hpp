#pragma once

#include <optional>
#include <string_view>

#include <recount/time.hpp>

#include "engine/incident/query/duration.hpp"
#include "journal/journal.hpp"

namespace recount::core {
class HistoryReader;
}

namespace recount::incident {

// A place in a journal's history.
struct Moment {
  Sequence through{};        // the last record that counts
  std::optional<Time> time;  // no earlier than that record's; nothing if no time is known
  bool is_record = true;     // it was given as a record, not as a time
  bool is_beyond_end = false;
};

[[nodiscard]] Moment end_of_journal(const journal::Journal& journal);

// Reads RFC 3339 or the like, a time of day, "@123" for a record, or "10m" for that long before the
// end. Throws UsageError.
[[nodiscard]] Moment parse_moment(const journal::Journal& journal, std::string_view text);

// Also fires the timers that are due by then.
void seek_to(core::HistoryReader& reader, const Moment& moment);
// Whether the time of its last record is.
[[nodiscard]] bool is_estimated(const journal::Journal& journal, const Moment& moment);

// The last record that is wholly before it; none if there is no moment.
[[nodiscard]] Sequence last_record_before(const journal::Journal& journal,
                                          const std::optional<Moment>& moment);

}  // namespace recount::incident
