#pragma once

// Joins the findings that one stale status causes, so that an object is reported once.

#include <vector>

#include "engine/incident/audit/audit.hpp"

namespace recount::incident {

// Where several fields of one resource were stale in overlapping periods, keeps the
// finding with the gravest verdict that began first, and moves the others into its `also_wrong`.
// Notes and impossible values stay findings of their own, because each has its own reason.
[[nodiscard]] std::vector<Finding> join_stale_fields(std::vector<Finding> findings);

}  // namespace recount::incident
