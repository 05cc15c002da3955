#pragma once

// Converts a report into the JSON that is embedded in its HTML page.

#include <string>
#include <vector>

#include <recount/rules.hpp>

#include "engine/cli/render/json_output.hpp"
#include "engine/incident/report/report.hpp"

namespace recount::cli {

// What the top of the page says about the command that produced the report.
struct PageHeader {
  std::vector<std::string> sources;
  std::string target;  // KIND or KIND/NAME; empty if the report covers all kinds
  std::string space;   // empty if the report covers all namespaces
  std::vector<std::string> profiles;
  std::vector<std::string> warnings;
};

// Returns everything that the page draws. Only the scripts in this folder read the result, so its
// format is not public and may change freely.
[[nodiscard]] JsonValue page_data(const incident::ReportAnswer& answer, const PageHeader& header,
                                  const Rules& rules);

}  // namespace recount::cli
