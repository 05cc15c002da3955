#pragma once

// Orders the observations of a single object.

#include <vector>

#include "engine/capture/order/spool.hpp"

namespace recount::capture {

// Takes all the keys that have one object name, in order of arrival. Returns the object's history:
// each fact once, in the order in which the facts became true. Duplicates, and observations of an
// object that does not exist at that point, are dropped and counted in `stats`.
[[nodiscard]] std::vector<SortKey> build_history(std::vector<SortKey> keys, const Spool& spool,
                                                 ImportStats& stats);

}  // namespace recount::capture
