#pragma once

// Draws a machine as a Mermaid or Graphviz diagram.

#include <ostream>
#include <string>
#include <vector>

#include "engine/cli/render/description.hpp"

namespace recount::cli {

void print_mermaid(std::ostream& out, const MachineDescription& machine);
void print_dot(std::ostream& out, const MachineDescription& machine);

// Joins the lines into a quoted Graphviz label, escaped so that they are shown literally.
[[nodiscard]] std::string dot_label(const std::vector<std::string>& lines);

}  // namespace recount::cli
