#pragma once

// Runs the `recount` command inside the test's process, and captures what it prints.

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

// `arguments` starts with the command's name, such as "status".
ToolResult run_tool(const Arguments& arguments, const Rules& host_rules = {});

// Runs the command with "-o json" and parses its output. Throws if the exit status is 2.
nlohmann::json run_tool_json(Arguments arguments, const Rules& host_rules = {});

// Returns the command with "-f SOURCE" appended for each source.
Arguments with_sources(Arguments command, const std::vector<std::string>& sources);

// Returns the contents of a capture file, decompressed if it is gzipped.
std::string read_capture(const std::string& path);

// A small recording of a real rollout, relative to the root of the repository.
inline const std::string demo_capture = "docs/examples/rollout";

}  // namespace recount::test
