#pragma once

// Prints the answer of `recount why` as text.

#include <recount/cli.hpp>

#include "engine/incident/why/why.hpp"

namespace recount::cli {

// Prints the five worst causes in full, and the other causes on one line each.
void print_why(const Console& console, const incident::WhyAnswer& answer);

// Joins the words into one command line, and quotes them for a shell.
[[nodiscard]] std::string shell_command(const std::vector<std::string>& words);

}  // namespace recount::cli
