#pragma once

// Prints the answer of `recount status` as text.

#include <recount/cli.hpp>
#include "engine/incident/query/status.hpp"

namespace recount::cli {

// Prints a table for each kind, with owners before the kinds that they own. With `folds`, the rows
// that have nothing to say are only counted.
void print_overview(const Console& console, const incident::StatusAnswer& answer, bool folds);

// Prints the answer's first resource in full, with its derived status next to its reported status.
// A tree of the resources that it owns follows, unless its family supplies its own details.
void print_detail(const Console& console, const incident::StatusAnswer& answer);

}  // namespace recount::cli
