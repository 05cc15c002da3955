#pragma once

#include <recount/cli.hpp>
#include "engine/incident/query/status.hpp"

namespace recount::cli {

// A table for each kind, owners first.
void print_overview(const Console& console, const incident::StatusAnswer& answer);

// One resource in full, with derived beside reported, and a tree of what it owns.
void print_detail(const Console& console, const incident::StatusAnswer& answer);

}  // namespace recount::cli
