#pragma once

// Prints the answer of `recount why` as text.

#include <recount/cli.hpp>

#include "engine/incident/why/why.hpp"

namespace recount::cli {

// Prints the five most likely causes in full, and the other causes on one line each.
void print_why(const Console& console, const incident::WhyAnswer& answer);

}  // namespace recount::cli
