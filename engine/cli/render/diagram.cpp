#include "engine/cli/render/diagram.hpp"

#include <algorithm>
#include <cctype>
#include <map>

#include <fmt/format.h>

#include "engine/cli/render/text.hpp"

namespace recount::cli {
namespace {

using Region = Description::Region;

// A row from all other states starts at one node that stands for them, or it would hide the rest.
struct Picture {
  Picture(const Description& machine, std::size_t region) : prefix(fmt::format("r{}", region)) {
    const Region& part = machine.regions[region];
    const auto id_of = [&](const std::string& state) {
      return fmt::format("{}s{}", prefix,
                         std::ranges::find(part.states, state) - part.states.begin());
    };
    for (const std::string& state : part.states) nodes.emplace_back(id_of(state), state);
    for (const Description::Row& row : part.rows) {
      if (row.to.empty()) continue;
      std::string label = row.event == "Then" && !row.guard.empty() ? "" : row.event;
      if (!row.guard.empty()) label += (label.empty() ? "[" : " [") + row.guard + ']';
      if (part.is_from_any(row) && row.from.size() > 2) {
        edges[{prefix + "any", id_of(row.to)}].push_back(label);
        has_any = true;
        continue;
      }
      for (const std::string& from : row.from) edges[{id_of(from), id_of(row.to)}].push_back(label);
    }
  }

  std::string prefix;
  std::vector<std::pair<std::string, std::string>> nodes;
  std::map<std::pair<std::string, std::string>, std::vector<std::string>> edges;
  bool has_any = false;
};

std::string mermaid_text(std::string_view text) {
  std::string safe;
  for (const char letter : printable(text)) {
    const auto byte = static_cast<unsigned char>(letter);
    const bool is_plain = byte > '~' || std::isalnum(byte) != 0 ||
                          std::string_view(" _-./[],").find(letter) != std::string_view::npos;
    safe += is_plain ? std::string(1, letter) : fmt::format("#{};", byte);
  }
  return safe;
}

}  // namespace

void print_mermaid(std::ostream& out, const Description& machine) {
  out << "stateDiagram-v2\n";
  for (std::size_t region = 0; region < machine.regions.size(); ++region) {
    const Picture picture(machine, region);
    for (const auto& [id, state] : picture.nodes)
      out << fmt::format("  state \"{}\" as {}\n", mermaid_text(state), id);
    if (picture.has_any) out << fmt::format("  state \"any state\" as {}any\n", picture.prefix);
    const bool is_alone = machine.regions.size() == 1;
    out << fmt::format("  [*] --> {}s0{}\n", picture.prefix,
                       is_alone ? "" : fmt::format(": region {}", region + 1));
    for (auto [ends, labels] : picture.edges) {
      std::ranges::transform(labels, labels.begin(), mermaid_text);
      out << fmt::format("  {} --> {}: {}\n", ends.first, ends.second, fmt::join(labels, "<br>"));
    }
  }
}

void print_dot(std::ostream& out, const Description& machine) {
  out << fmt::format("digraph machine {{\n  label={};\n  node [shape=box, style=rounded];\n",
                     dot_label({machine.name}));
  for (std::size_t region = 0; region < machine.regions.size(); ++region) {
    const Picture picture(machine, region);
    out << fmt::format("  {0} [shape=point];\n  {0} -> {0}s0;\n", picture.prefix);
    for (const auto& [id, state] : picture.nodes)
      out << fmt::format("  {} [label={}];\n", id, dot_label({state}));
    if (picture.has_any)
      out << fmt::format("  {}any [label=\"any state\", style=dashed];\n", picture.prefix);
    for (const auto& [ends, labels] : picture.edges)
      out << fmt::format("  {} -> {} [label={}];\n", ends.first, ends.second, dot_label(labels));
  }
  out << "}\n";
}

std::string dot_label(const std::vector<std::string>& lines) {
  std::string label;
  for (const std::string& line : lines) {
    if (!label.empty()) label += "\\n";
    for (const char letter : printable(line)) {
      if (letter == '"' || letter == '\\') label += '\\';
      label += letter == '&' ? "&amp;" : std::string(1, letter);
    }
  }
  return '"' + label + '"';
}

}  // namespace recount::cli
