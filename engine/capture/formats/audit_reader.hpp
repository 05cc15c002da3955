#pragma once

// Turns the records of an audit log into observations.

#include "engine/capture/adapter/kind_adapter.hpp"
#include "engine/capture/kube/api_call.hpp"
#include "engine/capture/order/spool.hpp"

namespace recount::capture {

// The object that the API server returned, if the record shows a completed write.
[[nodiscard]] Json response_of_write(Json record);

// Adds the changes that the record shows to the spool, or counts the record as skipped. `location`
// holds the file and line of the record.
void read_audit_record(Json record, Observation location, const AdapterRegistry& adapters,
                       Spool& spool, ImportStats& stats);

}  // namespace recount::capture
