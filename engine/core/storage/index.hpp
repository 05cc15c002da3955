#pragma once

// Finds records by resource and by time. Each packed frame has an entry in the index; the few
// records that are not yet packed are read instead.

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

// Makes the entry of one packed frame.
class IndexBuilder {
 public:
  void add(const Record& record, std::span<const Transition> transitions);
  // Leaves the builder empty.
  [[nodiscard]] std::string take();

 private:
  std::uint64_t records_ = 0;
  Time last_time_{};
  std::vector<Incarnation> resources_;  // in any order, and repeated
};

// All that are kept, in order. Their payloads are valid during the visit.
void for_each_record(const journal::Journal& journal,
                     const std::function<void(const Record&)>& visit);

struct SequenceRange {
  Sequence first{};
  Sequence last{};
};

// Those that can have a record about the resource, in order.
[[nodiscard]] std::vector<SequenceRange> ranges_for_resource(const journal::Journal& journal,
                                                             Incarnation resource,
                                                             SequenceRange within);

// The stamp of a record, which must exist or be the base.
[[nodiscard]] Stamp stamp_of(const journal::Journal& journal, Sequence sequence);
// The last record that is no later than `time`. One of unknown time goes with the one before it.
// None if that is before the base.
[[nodiscard]] Sequence last_record_at_or_before(const journal::Journal& journal, Time time);

}  // namespace recount::core
