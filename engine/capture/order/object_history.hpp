#pragma once

#include <vector>

#include "engine/capture/order/spool.hpp"

namespace recount::capture {

// Turns all the entries about one name, in order of arrival, into its history: each fact once, in
// the order in which they became true. What is dropped is counted.
[[nodiscard]] std::vector<SortKey> build_history(std::vector<SortKey> keys, const Spool& spool,
                                                 ImportStats& stats);

}  // namespace recount::capture
