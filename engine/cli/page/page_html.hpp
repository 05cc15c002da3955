#pragma once

// Builds the HTML file that `recount report` writes.

#include <string>

#include "engine/cli/render/json_output.hpp"

namespace recount::cli {

// Returns a self-contained page, with its styles, its scripts and the result of `page_data`.
[[nodiscard]] std::string page_html(const JsonValue& data);

}  // namespace recount::cli
