#pragma once

// Prints the answer of `recount diff` as text.

#include <recount/cli.hpp>
#include "engine/incident/diff/differences.hpp"

namespace recount::cli {

// Prints the edits, and then the other changes. An object that has both appears in both parts.
void print_differences(const Console& console, const incident::DiffAnswer& answer);

}  // namespace recount::cli
