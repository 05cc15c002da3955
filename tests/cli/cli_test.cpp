// Tests the command's error messages, its output to a terminal, and its handling of a host's
// journal.

#include <recount/cli.hpp>

#include <algorithm>
#include <sstream>
#include <thread>

#include <gmock/gmock.h>

#include "engine/cli/render/progress_bar.hpp"
#include "engine/cli/render/text.hpp"
#include "tests/support/host.hpp"
#include "tests/support/storage.hpp"
#include "tests/support/tool.hpp"

namespace recount::test {
namespace {

using namespace std::chrono_literals;
using nlohmann::json;
using testing::HasSubstr;
using testing::Not;

struct Tool : testing::Test {
  Tool() {
    const Handle<Volume> volume = host->create<Volume>("team", "data");
    EXPECT_EQ(volume.link(host->create<Pool>("team", "fast")), Outcome::applied);
    EXPECT_EQ(volume.send(Requested{"n1"}), Outcome::applied);
  }

  // Checks that the command fails with exactly this error, and that it changes no file.
  void expect_error(const Arguments& arguments, const std::string& line) const {
    const auto before = host.scratch.contents();
    const ToolResult result = run_tool(arguments);
    EXPECT_EQ(result.exit, 2);
    EXPECT_EQ(result.out, "");
    EXPECT_EQ(result.err, "error: " + line + '\n');
    EXPECT_EQ(host.scratch.contents(), before);
  }

  Host host{Rules::of<Pool>()};
  std::string audit = demo_capture + "/audit.jsonl.gz";
};

TEST_F(Tool, RefusesAMissingFile) {
  const std::string missing = host.scratch / "missing.log";
  const std::string line = missing + ": there is no such file or folder";
  expect_error({"status", "-f", missing}, line);
  expect_error({"import", "-f", audit, "-f", missing, "--into", host.scratch / "new"}, line);
}

TEST_F(Tool, RefusesAFolderThatIsNotAJournal) {
  const std::string folder = host.scratch / "letters";
  std::filesystem::create_directory(folder);
  expect_error({"replay", "-f", folder}, folder + ": not a journal, and it holds no capture");
  write_file(folder + "/note.txt", "Dear diary");
  expect_error({"status", "-f", folder}, folder + ": not a journal, and it holds no capture");
  expect_error({"import", "-f", audit, "--into", folder},
               folder +
                   ": not a journal: the folder holds other files, such as note.txt; name a new "
                   "or empty one");
}

TEST_F(Tool, RefusesToWriteToAJournalInUse) {
  expect_error({"import", "-f", audit, "--into", host.folder()},
               host.folder() + ": the journal is in use by another writer");
}

TEST_F(Tool, RefusesANewerFormat) {
  host.close();
  write_file(host.folder() + "/FORMAT", "recount journal 3\n");
  const std::string line =
      host.folder() +
      ": the journal has format 3, and this build reads up to format 2; use a newer recount";
  expect_error({"status", "-f", host.folder()}, line);
  expect_error({"import", "-f", audit, "--into", host.folder()}, line);
}

TEST_F(Tool, RefusesANegativeDuration) {
  host.close();
  expect_error({"prune", "-f", host.folder(), "--before", "-1h"},
               "--before: \"-1h\" is negative; leave out the minus sign");
  expect_error({"audit", "-f", audit, "--settle", "-.5s"},
               "--settle: \"-.5s\" is negative; leave out the minus sign");
}

TEST_F(Tool, DoesNotTakeABareZeroAsALimitOnHistory) {
  host.close();
  expect_error({"prune", "-f", host.folder(), "--before", "0"},
               "--before 0 would delete all the history; if you mean that, write 0s");
  expect_error({"record", "--into", host.scratch / "new", "--keep-for", "0"},
               "--keep-for 0 would delete all the history; if you mean that, write 0s");
}

TEST_F(Tool, RefusesASizeWithoutAUnit) {
  host.close();
  expect_error({"prune", "-f", host.folder(), "--keep-size", "500"},
               "--keep-size: \"500\" is not a size; write a whole number and a unit, such as "
               "800kB, 1500MB or 2Gi");
}

TEST_F(Tool, CountsAFractionalDurationBackFromTheEnd) {
  EXPECT_EQ(run_tool_json({"status", "-f", audit, "--at", "1.5s"}),
            run_tool_json({"status", "-f", audit, "--at", "1500ms"}));
}

TEST_F(Tool, QueriesChangeNoFileWithOrWithoutAWriter) {
  for (const bool has_writer : {true, false}) {
    if (!has_writer) host.close();
    const auto before = host.scratch.contents();
    for (const char* command : {"status", "timeline", "replay"})
      EXPECT_EQ(run_tool({command, "-f", host.folder()}, Rules::of<Pool>()).exit, 0);
    EXPECT_EQ(host.scratch.contents(), before);
  }
}

TEST_F(Tool, ShowsAHostsJournalWithoutItsCode) {
  host.advance(40s);
  for (const char* command : {"status", "timeline"}) {
    EXPECT_EQ(run_tool_json({command, "-f", host.folder()}),
              run_tool_json({command, "-f", host.folder()}, Rules::of<Pool>()));
  }
  const json last =
      run_tool_json({"timeline", "volume", "-f", host.folder()})["transitions"].back();
  EXPECT_EQ(last["time"], "2026-01-01T00:00:30Z");
  EXPECT_EQ(last["to"], "AttachTimeout");
  EXPECT_EQ(last["cause"], (json{{"type", "timer"}, {"name", "AttachTimeout"}}));
}

TEST_F(Tool, FollowsAJournalAsItGrows) {
  std::ostringstream out;
  int waits = 0;
  const auto wait = [&](std::chrono::milliseconds /*interval*/) {
    if (++waits == 2) host.advance(40s);
    return waits < 4;
  };
  ASSERT_EQ(cli::run({"timeline", "--follow", "-o", "json", "-f", host.folder()},
                     {.out = out, .err = out, .wait = wait}),
            0);
  EXPECT_THAT(out.str(), HasSubstr("AttachTimeout"));
  EXPECT_EQ(json::parse(out.str()), run_tool_json({"timeline", "-f", host.folder()}));
}

TEST_F(Tool, UsesColourOnlyWhenEnabled) {
  std::ostringstream out;
  ASSERT_EQ(cli::run({"status", "-f", audit}, {.out = out, .err = out, .colour = true}), 0);
  EXPECT_THAT(out.str(), HasSubstr("\x1B[32mCurrent\x1B[0m"));
  EXPECT_THAT(run_tool({"status", "-f", audit}).out, Not(HasSubstr("\x1B")));
}

TEST(Text, EscapesControlCharactersAndQuotesShellWords) {
  EXPECT_EQ(cli::escape_for_terminal("a\x1B[2J\n\xC2\x9B\xFF"), R"(a\x1b[2J\n\xc2\x9b\xff)");
  EXPECT_EQ(cli::escape_for_terminal("größe 日本"), "größe 日本");
  EXPECT_EQ(cli::shell_quote("it's $HOME"), R"('it'\''s $HOME')");
}

TEST(ProgressBar, AppearsOnlyOnATerminalAndIsErased) {
  for (const bool terminal : {true, false}) {
    std::ostringstream err;
    const cli::Console console{.out = err, .err = err, .progress = terminal};
    {
      cli::ProgressBar bar(console);
      std::this_thread::sleep_for(600ms);
      bar.show("reading", 1, 3);
    }
    EXPECT_EQ(err.str(),
              terminal ? "\r\x1B[Kreading [##########                    ]  33%\r\x1B[K" : "");
  }
}

TEST(Describe, ShowsAHostsOwnKindAndTheConditionsThatItDoesNotDeclare) {
  const nlohmann::json volume = run_tool_json({"describe", "volumes"}, Rules::of<Volume>());
  EXPECT_EQ(volume["regions"][0]["states"][0], "Detached");
  EXPECT_EQ(volume["events"][0]["fields"][0], "node");
  EXPECT_EQ(volume["conditions"][0]["type"], "Ready");
}

}  // namespace
}  // namespace recount::test
