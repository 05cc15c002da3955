#pragma once

#include "engine/capture/adapter/kind_adapter.hpp"
#include "engine/capture/kube/api_call.hpp"
#include "engine/capture/order/spool.hpp"

namespace recount::capture {

// Adds what the record changed to the spool, or counts it as skipped. `location` has its file and
// line.
void read_audit_record(Json record, Observation location, const AdapterRegistry& adapters,
                       Spool& spool, ImportStats& stats);

}  // namespace recount::capture
