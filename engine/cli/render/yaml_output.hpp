#pragma once

// Prints a JSON value as YAML, for `recount get`.

#include <ostream>

#include "engine/cli/render/json_output.hpp"

namespace recount::cli {

// Uses block style, indented as kubectl does. The output is ASCII, so it is safe for a terminal.
void print_yaml(std::ostream& out, const JsonValue& value);

}  // namespace recount::cli
