#pragma once

// Describes a record as text, for the timeline and the report.

#include <vector>

#include "engine/core/model/schema.hpp"
#include "engine/core/replay/history_reader.hpp"

namespace recount::incident {

// The event's name, or the record's type if the record is not an event. `record` must be the last
// record that the reader applied.
[[nodiscard]] std::string record_title(const core::Record& record,
                                       const core::HistoryReader& reader);

// The record's payload as named text values. An event is decoded with the schema that the journal
// stores for it.
[[nodiscard]] std::vector<core::Field> record_fields(const core::Record& record,
                                                     const core::HistoryReader& reader);

}  // namespace recount::incident
