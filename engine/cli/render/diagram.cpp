#include "engine/cli/render/diagram.hpp"

#include <algorithm>
#include <cctype>
#include <map>

#include <fmt/format.h>

#include "engine/cli/render/text.hpp"

namespace recount::cli {
namespace {

using Region = MachineDescription::Region;

// The nodes and edges of one region. A row that applies in any state is drawn as one edge from an
// extra "any state" node, because an edge from every state would hide the rest of the diagram.
struct RegionGraph {
  RegionGraph(const MachineDescription& machine, std::size_t region)
      : prefix(fmt::format("r{}", region)) {
    const Region& part = machine.regions[region];
    const auto id_of = [&](const std::string& state) {
      return fmt::format("{}s{}", prefix,
                         std::ranges::find(part.states, state) - part.states.begin());
    };
    for (const std::string& state : part.states) nodes.emplace_back(id_of(state), state);
    for (const MachineDescription::Row& row : part.rows) {
      if (row.to.empty()) continue;
      std::string label = row.event == "Then" && !row.guard.empty() ? "" : row.event;
      if (!row.guard.empty()) label += (label.empty() ? "[" : " [") + row.guard + ']';
      if (part.applies_to_any_state(row) && row.from.size() > 2) {
        edges[{prefix + "any", id_of(row.to)}].push_back(label);
        has_any_state_node = true;
        continue;
      }
      for (const std::string& from : row.from) edges[{id_of(from), id_of(row.to)}].push_back(label);
    }
  }

  std::string prefix;
  std::vector<std::pair<std::string, std::string>> nodes;
  std::map<std::pair<std::string, std::string>, std::vector<std::string>> edges;
  bool has_any_state_node = false;
};

std::string escape_for_mermaid(std::string_view text) {
  std::string safe;
  for (const char character : escape_for_terminal(text)) {
    const auto byte = static_cast<unsigned char>(character);
    const bool is_plain = byte > '~' || std::isalnum(byte) != 0 ||
                          std::string_view(" _-./[],").find(character) != std::string_view::npos;
    safe += is_plain ? std::string(1, character) : fmt::format("#{};", byte);
  }
  return safe;
}

}  // namespace

void print_mermaid(std::ostream& out, const MachineDescription& machine) {
  out << "stateDiagram-v2\n";
  for (std::size_t region = 0; region < machine.regions.size(); ++region) {
    const RegionGraph graph(machine, region);
    for (const auto& [id, state] : graph.nodes)
      out << fmt::format("  state \"{}\" as {}\n", escape_for_mermaid(state), id);
    if (graph.has_any_state_node)
      out << fmt::format("  state \"any state\" as {}any\n", graph.prefix);
    const bool is_only_region = machine.regions.size() == 1;
    out << fmt::format("  [*] --> {}s0{}\n", graph.prefix,
                       is_only_region ? "" : fmt::format(": region {}", region + 1));
    for (auto [ends, labels] : graph.edges) {
      std::ranges::transform(labels, labels.begin(), escape_for_mermaid);
      out << fmt::format("  {} --> {}: {}\n", ends.first, ends.second, fmt::join(labels, "<br>"));
    }
  }
}

void print_dot(std::ostream& out, const MachineDescription& machine) {
  out << fmt::format("digraph machine {{\n  label={};\n  node [shape=box, style=rounded];\n",
                     dot_label({machine.name}));
  for (std::size_t region = 0; region < machine.regions.size(); ++region) {
    const RegionGraph graph(machine, region);
    out << fmt::format("  {0} [shape=point];\n  {0} -> {0}s0;\n", graph.prefix);
    for (const auto& [id, state] : graph.nodes)
      out << fmt::format("  {} [label={}];\n", id, dot_label({state}));
    if (graph.has_any_state_node)
      out << fmt::format("  {}any [label=\"any state\", style=dashed];\n", graph.prefix);
    for (const auto& [ends, labels] : graph.edges)
      out << fmt::format("  {} -> {} [label={}];\n", ends.first, ends.second, dot_label(labels));
  }
  out << "}\n";
}

std::string dot_label(const std::vector<std::string>& lines) {
  std::string label;
  for (const std::string& line : lines) {
    if (!label.empty()) label += "\\n";
    for (const char character : escape_for_terminal(line)) {
      if (character == '"' || character == '\\') label += '\\';
      label += character == '&' ? "&amp;" : std::string(1, character);
    }
  }
  return '"' + label + '"';
}

}  // namespace recount::cli
