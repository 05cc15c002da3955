// Checks that the command output shown in the docs is what the command prints. Run with
// RECOUNT_REWRITE=1 to update the docs.

#include <cstdlib>
#include <iterator>
#include <sstream>

#include <gtest/gtest.h>

#include "tests/support/scratch.hpp"
#include "tests/support/tool.hpp"

namespace recount::test {
namespace {

namespace fs = std::filesystem;

std::string recount_output(const std::string& command) {
  std::istringstream line(command);
  const ToolResult result = run_tool({std::istream_iterator<std::string>(line), {}});
  return result.err + result.out;
}

// Returns the page with each command's output regenerated, and adds the number of commands to
// `commands`. A command is either a line "$ recount ..." in a console block, or a comment "<!--
// recount ... -->" before a block. Its output extends to the next command or the end of the block.
std::string with_current_output(const std::string& page, std::size_t& commands) {
  constexpr std::string_view prompt = "$ recount ";
  constexpr std::string_view comment = "<!-- recount ";
  std::istringstream lines(page);
  std::string updated;
  bool in_output = false;
  for (std::string line; std::getline(lines, line);) {
    in_output = in_output && !line.starts_with("```") && !line.starts_with("$ ");
    if (in_output) continue;
    updated += line + '\n';
    if (line.starts_with(prompt)) {
      updated += recount_output(line.substr(prompt.size()));
    } else if (std::string fence; line.starts_with(comment) && std::getline(lines, fence)) {
      updated +=
          fence + '\n' + recount_output(line.substr(0, line.rfind("-->")).substr(comment.size()));
    } else {
      continue;
    }
    in_output = true;
    ++commands;
  }
  return updated;
}

// Built with clang, the command cannot print the template arguments of a guard. Remove those
// arguments from the diagrams before comparing.
std::string normalize_for_compiler(std::string text) {
#ifdef __clang__
  for (std::size_t at = text.find("#60;"); at != std::string::npos; at = text.find("#60;", at))
    text.erase(at, text.find("#62;", at) + 4 - at);
#endif
  return text;
}

std::vector<fs::path> doc_pages() {
  std::vector<fs::path> all{"README.md"};
  for (const auto& entry : fs::recursive_directory_iterator("docs")) {
    if (entry.path().extension() == ".md") all.push_back(entry.path());
  }
  return all;
}

TEST(Docs, ShownOutputMatchesTheTool) {
  std::size_t commands = 0;
  for (const fs::path& page : doc_pages()) {
    const std::string text = read_file(page);
    const std::string updated = with_current_output(text, commands);
    if (std::getenv("RECOUNT_REWRITE") != nullptr) write_file(page, updated);
    EXPECT_EQ(normalize_for_compiler(text), normalize_for_compiler(updated)) << page;
  }
  EXPECT_GE(commands, 2);
}

TEST(Docs, EveryBuiltInMachineHasADiagram) {
  std::string all;
  for (const fs::path& page : doc_pages()) all += read_file(page);
  const nlohmann::json kinds = run_tool_json({"describe"})["kinds"];
  ASSERT_FALSE(kinds.empty());
  for (const std::string kind : kinds)
    EXPECT_NE(all.find("<!-- recount describe " + kind + " -o mermaid -->"), std::string::npos)
        << kind;
}

}  // namespace
}  // namespace recount::test
