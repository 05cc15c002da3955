#pragma once

// Finds records by resource and by time. Each packed frame has an entry in the index; the few
// records that are not yet packed are read instead.

#include <string>
#include <vector>

#include <recount/journal/journal.hpp>
#include <recount/name.hpp>
#include <recount/time.hpp>

namespace recount::core {

// `resources` are those that the frame's records address or change, in any order and repeated.
[[nodiscard]] std::string index_entry(std::uint64_t records, Time last,
                                      std::vector<Incarnation> resources);

struct Stretch {
  Sequence first{};
  Sequence last{};
};

// Those that can have a record about the resource, in order and up to `head`.
[[nodiscard]] std::vector<Stretch> stretches_about(const journal::Journal& journal,
                                                   Incarnation resource, Sequence head);

// The stamp of a record, which must exist.
[[nodiscard]] Stamp stamp_of(const journal::Journal& journal, Sequence sequence);
// The last record that is no later than `time`. One of unknown time goes with the one before it.
[[nodiscard]] Sequence last_record_by(const journal::Journal& journal, Time time);

}  // namespace recount::core
