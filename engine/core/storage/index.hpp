#pragma once

// Finds records by resource and by time. Each packed frame has an index entry, which gives the
// frame's last time and lists its resources. The few records that are not packed yet have no entry,
// and are read directly.

#include <functional>
#include <span>
#include <string>
#include <vector>

#include <recount/name.hpp>
#include <recount/time.hpp>

#include "engine/core/model/record.hpp"
#include "engine/core/model/transition.hpp"
#include "journal/journal.hpp"

namespace recount::core {

// Builds the index entry of one packed frame. Add the frame's records in order.
class IndexBuilder {
 public:
  void add(const Record& record, std::span<const Transition> transitions);
  // Returns the encoded entry, and leaves the builder empty.
  [[nodiscard]] std::string take();

 private:
  std::uint64_t records_ = 0;
  Time last_time_{};
  std::vector<Incarnation> resources_;  // unsorted, and with duplicates
};

// Visits every record after the base, in order. A record's payload is valid only during its visit.
void for_each_record(const journal::Journal& journal,
                     const std::function<void(const Record&)>& visit);

// The records from `first` to `last`, inclusive.
struct SequenceRange {
  Sequence first{};
  Sequence last{};
};

// An index entry lists this for a downtime, which may change any resource. Record 1 creates none.
inline constexpr Incarnation any_resource{1};

// Returns the parts of `within` that may hold a record that addresses or changes one of the
// resources, in order. No other part of `within` holds such a record. `resources` must be sorted.
[[nodiscard]] std::vector<SequenceRange> ranges_for_resources(
    const journal::Journal& journal, std::span<const Incarnation> resources, SequenceRange within);

// Returns the stamp of a record. The record must be in the journal, or must be the base.
[[nodiscard]] Stamp stamp_of(const journal::Journal& journal, Sequence sequence);
// Returns the last record whose time is at or before `time`. A record of unknown time counts as
// having the previous record's time. Returns `none` if there is no such record, or if `time` is
// before the base.
[[nodiscard]] Sequence last_record_at_or_before(const journal::Journal& journal, Time time);

}  // namespace recount::core
