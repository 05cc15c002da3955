#pragma once

#include "engine/cli/commands/commands.hpp"
#include "engine/cli/render/json_output.hpp"
#include "engine/incident/report/report.hpp"

namespace recount::cli {

// All that the page draws. Only page/model.js reads it, so its form may change freely.
[[nodiscard]] JsonValue page_data(const incident::ReportAnswer& answer, const Request& request,
                                  const Rules& rules);

}  // namespace recount::cli
