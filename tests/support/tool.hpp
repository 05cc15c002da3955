#pragma once

#include <string>
#include <vector>

#include <nlohmann/json.hpp>

#include <recount/rules.hpp>

namespace recount::test {

using Arguments = std::vector<std::string>;

struct ToolResult {
  int exit = 0;
  std::string out;
  std::string err;
};

// Runs the recount command, in this process.
ToolResult run_tool(const Arguments& arguments, const Rules& host_rules = {});

// Adds "-o json". Throws if the command could not answer.
nlohmann::json run_tool_json(Arguments arguments, const Rules& host_rules = {});

// The command, with "-f" for each source.
Arguments with_sources(Arguments command, const std::vector<std::string>& sources);

// The text of a capture, unpacked.
std::string read_capture(const std::string& path);

// A small real recording that the repository holds.
inline const std::string demo_capture = "docs/examples/rollout";

}  // namespace recount::test
