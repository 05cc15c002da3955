#pragma once

#include <optional>
#include <string>

#include "engine/capture/adapter/kind_adapter.hpp"
#include "engine/capture/formats/log_reader.hpp"
#include "engine/capture/order/spool.hpp"

namespace recount::capture {

// Tells what a file holds by its content, and adds its observations to the spool. If it is no
// capture at all, nothing is added or counted, and the result says why.
[[nodiscard]] std::optional<std::string> read_file(Input& input, const std::string& file,
                                                   const AdapterRegistry& adapters, Spool& spool,
                                                   LogReader& logs, ImportStats& stats);

}  // namespace recount::capture
