// Runs each script in this folder as one test. README.md in this folder describes the script
// syntax.
#include <cctype>
#include <cstdlib>
#include <iomanip>
#include <set>
#include <sstream>

#include <gtest/gtest.h>

#include "tests/scenarios/cluster.hpp"
#include "tests/support/scratch.hpp"
#include "tests/support/tool.hpp"

namespace recount::test {
namespace {

namespace fs = std::filesystem;

const char* const folder = "tests/scenarios";

// Splits at spaces, except inside single quotes.
std::vector<std::string> split_words(const std::string& line) {
  std::istringstream stream(line);
  std::vector<std::string> words;
  for (std::string word; stream >> std::quoted(word, '\'');) words.push_back(word);
  return words;
}

std::string prefix_lines(const std::string& text, char mark) {
  std::istringstream lines(text);
  std::string result;
  for (std::string line; std::getline(lines, line);)
    result += mark + (line.empty() ? "" : ' ' + line) + '\n';
  return result;
}

// Runs a script in a temporary folder. `run_script` returns the script with its expected output
// replaced by the actual output.
class ScriptRunner {
 public:
  ScriptRunner() { fs::current_path(scratch_.path()); }
  ScriptRunner(const ScriptRunner&) = delete;
  ScriptRunner& operator=(const ScriptRunner&) = delete;
  ~ScriptRunner() {
    std::error_code ignored;
    fs::current_path(root_, ignored);
  }

  std::string run_script(const std::string& script) {
    std::istringstream lines(script);
    std::string actual;
    for (std::string line; std::getline(lines, line);) {
      if (line.starts_with('>') || line.starts_with('!') || line.starts_with("exit ")) continue;
      actual += line + '\n';
      if (line.starts_with("$ recount")) {
        actual += run(split_words(line.substr(std::string_view("$ recount").size())));
      } else if (!line.empty() && !line.starts_with('#')) {
        apply_setup_line(line);
      }
    }
    return actual;
  }

 private:
  void apply_setup_line(const std::string& line) {
    if (line.starts_with('|')) {
      std::ofstream(file_, std::ios::app)
          << line.substr(std::min<std::size_t>(2, line.size())) << '\n';
      return;
    }
    const std::vector<std::string> words = split_words(line);
    if (words.at(0) == "file") {
      file_ = words.at(1);
      fs::create_directories(fs::absolute(file_).parent_path());
      write_file(file_, "");
    } else if (words.at(0) == "define") {
      cluster_.define({words.begin() + 1, words.end()});
    } else {
      cluster_.step(words);
      write_file("audit.log", cluster_.audit_log());
    }
  }

  static std::string run(const Arguments& arguments) {
    const ToolResult result = run_tool(arguments);
    return prefix_lines(result.err, '!') + prefix_lines(result.out, '>') +
           (result.exit == 0 ? "" : "exit " + std::to_string(result.exit) + '\n');
  }

  fs::path root_ = fs::current_path();
  Scratch scratch_;
  Cluster cluster_;
  std::string file_;
};

std::set<std::string> scripts() {
  std::set<std::string> names;
  // Ignored: if the folder is missing, GoogleTest itself fails the suite for having no tests.
  std::error_code error;
  for (const auto& file : fs::directory_iterator(folder, error)) {
    if (file.path().extension() == ".txt") names.insert(file.path().stem());
  }
  return names;
}

class Scenario : public testing::TestWithParam<std::string> {};

TEST_P(Scenario, PrintsWhatItsScriptExpects) {
  const fs::path path = fs::path(folder) / (GetParam() + ".txt");
  const std::string script = read_file(path);
  const std::string definitions = read_file(fs::path(folder) / "definitions");
  ASSERT_NE(script.find("\n$ recount"), std::string::npos);
  const std::string actual =
      ScriptRunner().run_script(definitions + script).substr(definitions.size());
  if (std::getenv("RECOUNT_REWRITE") != nullptr) write_file(path, actual);
  EXPECT_EQ(script, actual);
}

INSTANTIATE_TEST_SUITE_P(Script, Scenario, testing::ValuesIn(scripts()),
                         [](const testing::TestParamInfo<std::string>& script) {
                           return script.param;
                         });

}  // namespace
}  // namespace recount::test
