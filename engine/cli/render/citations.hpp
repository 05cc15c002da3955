#pragma once

// Formats citations (the file and line behind a claim) and field changes, as text and as JSON.

#include <string>
#include <vector>

#include "engine/cli/render/json_output.hpp"
#include "engine/incident/diff/edits.hpp"

namespace recount::cli {

[[nodiscard]] JsonValue json_of(const std::vector<incident::Citation>& evidence);
// Returns an object with the members "field", "from" and "to". If only a hidden value differs,
// it also has the member "hidden".
[[nodiscard]] JsonValue json_of(const incident::FieldChange& change);

// Returns, for example, "audit.log:311 (the change)".
[[nodiscard]] std::string to_text(const incident::Citation& citation);
// Returns, for example, "spec.replicas: 2 -> 3".
[[nodiscard]] std::string to_text(const incident::FieldChange& change);

// Prints one indented line with a label column. Pass an empty label to continue the previous line's
// entry.
void print_labelled(const Console& console, std::string_view label, std::string_view text);
void print_evidence(const Console& console, const std::vector<incident::Citation>& evidence);

}  // namespace recount::cli
