#pragma once

// The rules of `recount audit` for the workloads that have no machine of their own.

#include "engine/incident/audit/comparison.hpp"

namespace recount::workload {

void audit_daemon_set(incident::Comparison& comparison);
void audit_job(incident::Comparison& comparison);

}  // namespace recount::workload
