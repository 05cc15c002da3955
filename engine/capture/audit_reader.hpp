#pragma once

#include "engine/capture/reading.hpp"
#include "engine/capture/spool.hpp"

namespace recount::capture {

[[nodiscard]] bool is_audit_record(Json record);

// Adds what the record changed to the spool, or counts it as skipped. `place` has its file and
// line.
void read_audit_record(Json record, Observation place, const Readings& readings, Spool& spool,
                       Tally& tally);

}  // namespace recount::capture
