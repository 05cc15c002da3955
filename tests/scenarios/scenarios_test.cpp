// Runs each script in this folder. README.md here describes them.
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

// Single quotes keep a word together.
std::vector<std::string> words_of(const std::string& line) {
  std::istringstream stream(line);
  std::vector<std::string> words;
  for (std::string word; stream >> std::quoted(word, '\'');) words.push_back(word);
  return words;
}

std::string prefixed(const std::string& text, char mark) {
  std::istringstream lines(text);
  std::string result;
  for (std::string line; std::getline(lines, line);)
    result += mark + (line.empty() ? "" : ' ' + line) + '\n';
  return result;
}

// Plays a script in a folder of its own, and gives it back with the output that there really was.
class Player {
 public:
  Player() { fs::current_path(scratch_.path()); }
  Player(const Player&) = delete;
  Player& operator=(const Player&) = delete;
  ~Player() {
    std::error_code ignored;
    fs::current_path(root_, ignored);
  }

  std::string play(const std::string& script) {
    std::istringstream lines(script);
    std::string played;
    for (std::string line; std::getline(lines, line);) {
      if (line.starts_with('>') || line.starts_with('!') || line.starts_with("exit ")) continue;
      played += line + '\n';
      if (line.starts_with("$ recount")) {
        played += run(words_of(line.substr(std::string_view("$ recount").size())));
      } else if (!line.empty() && !line.starts_with('#')) {
        prepare(line);
      }
    }
    return played;
  }

 private:
  void prepare(const std::string& line) {
    if (line.starts_with('|')) {
      std::ofstream(file_, std::ios::app)
          << line.substr(std::min<std::size_t>(2, line.size())) << '\n';
      return;
    }
    const std::vector<std::string> words = words_of(line);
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
    const ToolResult printed = run_tool(arguments);
    return prefixed(printed.err, '!') + prefixed(printed.out, '>') +
           (printed.exit == 0 ? "" : "exit " + std::to_string(printed.exit) + '\n');
  }

  fs::path root_ = fs::current_path();
  Scratch scratch_;
  Cluster cluster_;
  std::string file_;
};

std::set<std::string> scripts() {
  std::set<std::string> names;
  std::error_code elsewhere;  // GoogleTest itself fails a suite that has no tests
  for (const auto& file : fs::directory_iterator(folder, elsewhere)) {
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
  const std::string played = Player().play(definitions + script).substr(definitions.size());
  if (std::getenv("RECOUNT_REWRITE") != nullptr) write_file(path, played);
  EXPECT_EQ(script, played);
}

INSTANTIATE_TEST_SUITE_P(Script, Scenario, testing::ValuesIn(scripts()),
                         [](const testing::TestParamInfo<std::string>& script) {
                           return script.param;
                         });

}  // namespace
}  // namespace recount::test
