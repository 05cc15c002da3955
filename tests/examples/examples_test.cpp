// Runs the programs in docs/examples the way a reader of the docs would.

#include <random>

#include <gmock/gmock.h>

#include "tests/support/host.hpp"
#include "tests/support/program.hpp"
#include "tests/support/storage.hpp"
#include "tests/support/tool.hpp"

namespace recount::test {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;
namespace fs = std::filesystem;

std::string output_of(const Arguments& arguments) {
  Program program(arguments);
  EXPECT_EQ(program.end(), 0) << program.output();
  return program.output();
}

void expect_clean_replay(const std::string& journal) {
  const nlohmann::json replay = run_tool_json({"replay", "-f", journal});
  EXPECT_EQ(replay["differences"], nlohmann::json::array());
  EXPECT_EQ(replay["unverified"], nlohmann::json::array());
}

TEST(FirstMachine, KeepsStateAcrossRunsAndIsReadByTheStockTool) {
  const Scratch scratch;
  const std::string status = "in Open; health Current; generation 1; Ready=True; visits=1\n";
  EXPECT_EQ(output_of({"first_machine", scratch / "j"}), "applied\n" + status);
  EXPECT_EQ(output_of({"first_machine", scratch / "j"}),
            "refused: no row for Opened in Open\n" + status);
  EXPECT_THAT(output_of({"recount", "timeline", "--events", "-f", scratch / "j"}),
              HasSubstr("by=a guest"));
  EXPECT_THAT(read_file("docs/embedding.md"),
              HasSubstr(read_file("docs/examples/first_machine.cpp")));
}

struct Files : testing::Test {
  Files() { EXPECT_EQ(run("Hello"), all_ready); }
  void TearDown() override { expect_clean_replay(scratch / "journal"); }

  std::string run(const std::string& title) const {
    return output_of({"files", scratch / "journal", scratch / "site", title});
  }

  const std::string all_ready = R"(Site/home Ready=True Synced=True
XAssets/home Ready=True Synced=True
XSite/home Ready=True Synced=True
File/index.html Ready=True Synced=True
File/logo.svg Ready=True Synced=True
File/style.css Ready=True Synced=True
)";
  Scratch scratch;
  fs::path style = scratch / "site/style.css";
};

TEST_F(Files, ABrokenLeafTurnsTheClaimUnreadyAndLeavesItSynced) {
  fs::remove(style);
  fs::create_directory(style);
  EXPECT_EQ(run("Hello"), R"(Site/home Ready=False (Its composite is not ready.) Synced=True
XAssets/home Ready=False (Unready resources: style.css) Synced=True
XSite/home Ready=False (Unready resources: home) Synced=True
File/index.html Ready=True Synced=True
File/logo.svg Ready=True Synced=True
File/style.css Ready=False (it is not a file) Synced=True
)");
  fs::remove(style);
  EXPECT_EQ(run("Hello"), all_ready);
}

TEST_F(Files, AFailingUpdateTurnsOnlyThatLeafUnsynced) {
  fs::permissions(style, fs::perms::owner_read);
  EXPECT_EQ(run("Goodbye"), all_ready.substr(0, all_ready.rfind("True")) +
                                "False (update failed: it is read-only)\n");
  EXPECT_EQ(read_file(scratch / "site/index.html"), "Goodbye\n");
  EXPECT_EQ(read_file(style), "/* Hello */\n");
}

TEST_F(Files, DriftIsUndoneAndADeletionReachesEveryFile) {
  write_file(style, "vandalised");
  EXPECT_EQ(run("Hello"), all_ready);
  EXPECT_EQ(read_file(style), "/* Hello */\n");
  EXPECT_EQ(output_of({"files", scratch / "journal", scratch / "site"}), "");
  EXPECT_TRUE(fs::is_empty(scratch / "site"));
}

struct Supervisor : testing::Test {
  static constexpr std::size_t wanted = 4;

  ~Supervisor() override {
    for (const auto& [argument, process] : processes()) kill(process, SIGKILL);
  }

  // The argument for `sleep` identifies the release. Its fractional part is this test's process id,
  // which distinguishes this test's processes from all others on the machine.
  [[nodiscard]] std::string argument_of(int release) const {
    return std::to_string(1000 + release) + unique_suffix;
  }
  [[nodiscard]] Arguments command(int release, std::size_t count = wanted) const {
    return {"supervisor", scratch.path(), std::to_string(count), "sleep " + argument_of(release)};
  }

  // Finds this test's `sleep` processes in /proc, keyed by their argument.
  [[nodiscard]] std::multimap<std::string, pid_t> processes() const {
    std::multimap<std::string, pid_t> found;
    for (const fs::directory_entry& entry : fs::directory_iterator("/proc")) {
      std::ifstream file(entry.path() / "cmdline");
      std::string program;
      std::string argument;
      std::getline(std::getline(file, program, '\0'), argument, '\0');
      if (program == "sleep" && argument.ends_with(unique_suffix))
        found.emplace(argument, std::stoi(entry.path().filename()));
    }
    return found;
  }

  [[nodiscard]] bool runs_only(int release, std::size_t count = wanted) const {
    const auto running = processes();
    return running.size() == count && running.count(argument_of(release)) == count;
  }

  Scratch scratch;
  std::string unique_suffix = '.' + std::to_string(getpid());
};

TEST_F(Supervisor, SurvivesFiftyKills) {
  const unsigned seed = std::random_device()();
  SCOPED_TRACE("seed " + std::to_string(seed));
  std::mt19937 random(seed);
  int in_mid_rollout = 0;
  for (int kills = 0; kills < 50; ++kills) {
    Program supervisor(command(kills / 4));
    // One run in five does not wait for the start, so it can be killed while it opens the journal.
    ASSERT_TRUE(kills % 5 == 0 || supervisor.wait_for_output("started")) << supervisor.output();
    std::this_thread::sleep_for(1us * (random() % (random() % 2 == 0 ? 10'000 : 120'000)));
    ASSERT_EQ(supervisor.end(SIGKILL), -SIGKILL) << supervisor.output();
    // A child that has been forked holds the journal's lock until it calls exec.
    std::this_thread::sleep_for(20ms);
    const auto running = processes();
    if (!running.empty() && running.begin()->first != running.rbegin()->first) ++in_mid_rollout;
  }
  EXPECT_GE(in_mid_rollout, 5);

  Program last(command(99));
  ASSERT_TRUE(last.wait_for_output("rolled out"));
  ASSERT_TRUE(eventually([&] {
    return run_tool_json({"status", "-f", scratch / "journal", "pods"})["resources"].size() ==
           wanted;
  }));
  EXPECT_EQ(last.end(SIGTERM), 0);
  EXPECT_EQ(last.output(), "started\nrolled out\n");
  EXPECT_TRUE(runs_only(99)) << testing::PrintToString(processes());
  expect_clean_replay(scratch / "journal");
}

TEST_F(Supervisor, AdoptsReplacesAndStopsItsProcesses) {
  ASSERT_TRUE(Program(command(1)).wait_for_output("rolled out"));
  ASSERT_TRUE(eventually([&] { return runs_only(1); }));
  const auto first = processes();
  {
    const Program second(command(1));
    kill(first.begin()->second, SIGKILL);
    ASSERT_TRUE(eventually([&] { return runs_only(1) && processes() != first; }));
    const auto now = processes();
    for (const auto& process : first | std::views::drop(1))
      EXPECT_THAT(now, testing::Contains(process));
  }
  std::this_thread::sleep_for(20ms);
  const Program third(command(1, 0));
  EXPECT_TRUE(eventually([&] { return processes().empty(); }));
}

TEST(HostTool, HasTheHostsMachines) {
  Host host(Rules::of<Volume>());
  host->create<Volume>("", "v", Requested{"n1"});
  const Arguments later{"status", "-f", host.folder(), "--at", "2026-01-02T00:00:00Z"};
  const auto status_from = [&](const std::string& program) {
    Arguments arguments = later;
    arguments.insert(arguments.begin(), program);
    return output_of(arguments);
  };
  EXPECT_THAT(status_from("host_tool"), HasSubstr("Stuck"));
  EXPECT_THAT(status_from("recount"),
              testing::AllOf(HasSubstr("Attaching"),
                             HasSubstr("no timer was fired for storage.example/Volume")));
}

TEST(StockTool, FollowsALiveHostFromAnotherProcess) {
  Host host(Rules::of<Pool>());
  const Handle<Volume> volume = host->create<Volume>("", "v");
  Program follower({"recount", "timeline", "--follow", "--events", "-f", host.folder()});
  ASSERT_TRUE(follower.wait_for_output("Detached")) << follower.output();
  volume.send(PassFailed{"no route"}).check();
  EXPECT_TRUE(follower.wait_for_output("error=no route")) << follower.output();
  host.reopen(Rules::of<Pool>());
  host->create<Pool>("", "later", Resized{7});
  EXPECT_TRUE(follower.wait_for_output("wanted=7")) << follower.output();
  EXPECT_EQ(follower.end(SIGINT), 0);
}

}  // namespace
}  // namespace recount::test
