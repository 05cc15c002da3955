#pragma once

// How answers show their evidence, and the changes that they found.

#include <string>
#include <vector>

#include "engine/cli/render/json_output.hpp"
#include "engine/incident/diff/edits.hpp"

namespace recount::cli {

[[nodiscard]] JsonValue json_of(const std::vector<incident::Citation>& evidence);
// Its field, from and to.
[[nodiscard]] JsonValue json_of(const incident::FieldChange& change);

// "audit.log:311 (the change)"
[[nodiscard]] std::string to_text(const incident::Citation& citation);
// "spec.replicas: 2 -> 3"
[[nodiscard]] std::string to_text(const incident::FieldChange& change);

// One line of a block: a label, or none if it goes on, and its text.
void print_labelled(const Console& console, std::string_view label, std::string_view text);
void print_evidence(const Console& console, const std::vector<incident::Citation>& evidence);

}  // namespace recount::cli
