#pragma once

// Shows the spans of records that `replay` and `verify` could not run the machines on, and what
// erasures have made `verify` take on trust.

#include <vector>

#include <recount/cli.hpp>
#include <recount/upkeep.hpp>

#include "engine/cli/render/json_output.hpp"

namespace recount::cli {

[[nodiscard]] JsonValue json_of_spans(const std::vector<Verification::Span>& spans);
// Prints a line for each span, and nothing if there is none.
void print_unchecked_spans(const Console& console, const std::vector<Verification::Span>& spans);
[[nodiscard]] JsonValue json_of_erasures(const std::vector<Verification::Erasure>& erasures);
void print_erasures(const Console& console, const std::vector<Verification::Erasure>& erasures);

}  // namespace recount::cli
