#pragma once

// Prints the stages and lanes of a payload as a table, as JSON or as a Graphviz graph.

#include <ostream>
#include <string>
#include <vector>

#include <recount/cli.hpp>

#include "engine/cli/render/json_output.hpp"
#include "engine/kinds/family.hpp"

namespace recount::cli {

void print_plan_table(const Console& console, const kinds::PayloadPlan& plan);
void print_plan_dot(std::ostream& out, const kinds::PayloadPlan& plan);
[[nodiscard]] JsonValue json_of(const kinds::PayloadPlan& plan);

// Returns one warning for each manifest whose namespace lacks the run-level label.
[[nodiscard]] std::vector<std::string> plan_warnings(const kinds::PayloadPlan& plan);

}  // namespace recount::cli
