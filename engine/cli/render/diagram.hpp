#pragma once

// A machine as a picture, in the languages of Mermaid and Graphviz.

#include <ostream>
#include <string>
#include <vector>

#include "engine/cli/render/description.hpp"

namespace recount::cli {

void print_mermaid(std::ostream& out, const MachineDescription& machine);
void print_dot(std::ostream& out, const MachineDescription& machine);

// A quoted label for Graphviz, which shows the lines as they are.
[[nodiscard]] std::string dot_label(const std::vector<std::string>& lines);

}  // namespace recount::cli
