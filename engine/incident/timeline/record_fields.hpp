#pragma once

#include <vector>

#include "engine/core/model/schema.hpp"
#include "engine/core/replay/history_reader.hpp"

namespace recount::incident {

// An event's name, or else the record's type. It must be the last that was replayed.
[[nodiscard]] std::string record_title(const core::Record& record,
                                       const core::HistoryReader& reader);

// What a record holds, in words. An event's fields can be read only with its machine.
[[nodiscard]] std::vector<core::Field> record_fields(const core::Record& record,
                                                     const core::HistoryReader& reader);

}  // namespace recount::incident
