// What an operator sees of a host: its metrics and its log, and who changed what.
#include <atomic>
#include <sstream>

#include <gmock/gmock.h>

#include <recount/test_kit.hpp>

#include "engine/core/write/engine_impl.hpp"
#include "tests/support/host.hpp"
#include "tests/support/hosting.hpp"
#include "tests/support/journals.hpp"
#include "tests/support/tool.hpp"

namespace recount::test {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

TEST(Metrics, DescribeTheEngineAndTheRuntime) {
  Host host(Rules::of<Server>());
  host->create<Server>("", "1", Heartbeat{}, Placed{.vm = "x"});
  const auto second = host->create<Server>("", "2");
  ASSERT_EQ(second.send(Placed{.vm = "x"}), Outcome::refused);
  std::ignore = host->subscribe("a \"slow\"\none", host->head() - 2);
  Runtime runtime(*host);
  runtime.reconcile<Server>(
      {}, [](Pass<Server>&) { return Next::after(1h); },
      [](Pass<Server>&) { return Next::done(); });
  runtime.run_until_idle();
  const std::string text = host->metrics().add(runtime.metrics(), {{"shard", "7"}}).text();
  for (
      const char* line :
      {"# TYPE recount_refusals_total counter", "recount_refusals_total 1",
       R"(recount_resources{kind="hosting.example/Server"} 2)",
       R"(recount_resources_by_state{kind="hosting.example/Server",state="Lost"} 0)",
       R"(recount_resources_by_condition{kind="hosting.example/Server",condition="Ready",status="True"} 1)",
       R"(recount_cursor_lag_records{cursor="a \"slow\"\none"} 2)", "recount_engine_up 1",
       "# TYPE recount_sync_duration_seconds histogram",
       R"(recount_send_duration_seconds_bucket{le="+Inf"} 3)",
       R"(recount_pass_duration_seconds_count{shard="7",kind="hosting.example/Server",reconciler="Server-reconciler"} 2)",
       R"(recount_queue_delayed{shard="7",kind="hosting.example/Server",reconciler="Server-reconciler"} 2)"})
    EXPECT_THAT(text, HasSubstr(std::string("\n") + line + '\n'));
}

TEST(Metrics, AreAllInTheManualAndOutlastTheEngine) {
  Host host(Rules::of<Volume>());
  host->create<Volume>("", "v");
  std::ignore = host->subscribe("reader");
  std::istringstream lines;
  {
    Runtime runtime(*host);
    runtime.reconcile<Volume>([](Pass<Volume>&) { return Next::done(); });
    lines.str(host->metrics().add(runtime.metrics()).text());
  }
  const std::string manual = read_file("docs/operating.md");
  int families = 0;
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with("# TYPE ")) continue;
    EXPECT_NE(manual.find('`' + line.substr(7, line.rfind(' ') - 7) + '`'), std::string::npos)
        << line;
    ++families;
  }
  EXPECT_GT(families, 20);
  host->close();
  EXPECT_THAT(host->metrics().text(), HasSubstr("\nrecount_engine_up 0\n"));
}

TEST(LogHook, HearsOfNewRulesAndOfACursorThatHoldsBackPruning) {
  Host host(Rules::of<Ledger>());
  std::ignore = host->subscribe("slow");
  host.reopen(Rules::of<Ledger>());
  EXPECT_THAT(host.log, IsEmpty());
  host.reopen(ledger_rules());
  EXPECT_THAT(host.logged("rules_changed"), ElementsAre(HasSubstr("storage.example/Pool")));
  host.close();

  std::ostringstream log;
  Engine engine(host.folder(), {.rules = ledger_rules(),
                                .clock = [] { return start; },
                                .retention = {.bytes = 100},
                                .log =
                                    [&](const LogMessage& message) {
                                      log << message << '\n';
                                      throw std::runtime_error("ignored");
                                    }});
  for (int round = 0; round < 3; ++round) {
    add_entries(engine, 300);
    engine.snapshot();
  }
  engine.close();
  EXPECT_THAT(log.str(), AllOf(HasSubstr("level=warning event=prune_held_back text=\""),
                               HasSubstr(R"(\"slow\")")));
}

TEST(LogHook, HearsOfALeapOfTheSystemClock) {
  const Scratch scratch;
  std::atomic<Time> wall = start;
  std::atomic<int> leaps = 0;
  const auto log = [&](const LogMessage& message) {
    if (message.event == "clock_leap") ++leaps;
  };
  Engine engine(
      scratch / "j", {.rules = ledger_rules(), .log = log},
      core::SystemClocks{.wall = [&] { return wall.load(); }, .boot = [] { return Duration(); }});
  add_entries(engine, 1);
  EXPECT_EQ(leaps, 0);
  wall = start + 48h;
  add_entries(engine, 2);
  EXPECT_EQ(leaps, 1);
}

TEST(Actors, AreInTheHistoryTheSubscriptionAndTheCommands) {
  Host host(Rules::of<Volume>());
  const auto volume =
      host->create<Volume>("", "v", {.actor = "api", .trace = "t1"}, Requested{"n1"});
  host->batch({.actor = "admin\x1b[2J", .trace = "t2"}, [&] {
    volume.send(PassFailed{"a"}).check();
    volume.send(PassFailed{"b"}, {.actor = "probe"}).check();
  });
  host.advance(1min);
  Runtime runtime(*host);
  runtime.reconcile<Volume>({.name = "attacher"}, [](Pass<Volume>& pass) {
    pass.handle.send(PassFailed{"c"}).check();
    return Next::done();
  });
  runtime.run_until_idle();

  std::vector<std::string> in_history;
  for (const HistoryEntry& entry : volume.history())
    in_history.push_back(entry.actor + ' ' + entry.trace);
  EXPECT_THAT(in_history,
              ElementsAre("api t1", "api t1", "admin\x1b[2J t2", "probe t2", " ", "attacher "));
  EXPECT_EQ(host->subscribe(host->head() - 1).next().value().actor, "attacher");
  EXPECT_THAT(run_tool({"timeline", "-f", host.folder()}).out,
              AllOf(HasSubstr("by api"), HasSubstr("t2"), Not(HasSubstr("\x1b"))));
  EXPECT_THAT(run_tool({"why", "volume/v", "-f", host.folder()}).out,
              AllOf(HasSubstr("attacher"), HasSubstr("timeline -f JOURNAL Volume/v")));
  run_tool({"report", "-f", host.folder(), "--out", host.scratch / "page.html"});
  EXPECT_THAT(read_file(host.scratch / "page.html"), HasSubstr("by attacher"));
}

TEST(Actors, ChangeNeitherTheSequencesNorTheDigest) {
  const auto run = [](std::string_view actor) {
    TestKit kit(Rules::of<Volume>());
    kit->create<Volume>("", "v", {.actor = actor}).send(Requested{"n"}, {.trace = actor}).check();
    return std::pair(kit->head(), kit->digest());
  };
  EXPECT_EQ(run(""), run("somebody"));
}

TEST(Why, NamesTheTimerThatChangedTheState) {
  Host host(Rules::of<Server>());
  host->create<Server>("", "s", Heartbeat{});
  host.advance(1min);
  EXPECT_THAT(run_tool({"why", "server/s", "-f", host.folder()}).out,
              HasSubstr("The timer Silence put it in the state Lost"));
}

TEST(Why, NamesAFailedTimerAndAReconcilerThatKeepsFailing) {
  Host host(ledger_rules());
  host->create<Ledger>("", "l", Scheduled{start + 1s, "throw"});
  const auto volume = host->create<Volume>("", "v", Requested{"n"}, Attached{"n"});
  int tries = 0;
  bool fails = true;
  Runtime runtime(*host);
  runtime.reconcile<Volume>([&](Pass<Volume>&) {
    if (fails) throw std::runtime_error("no route, try " + std::to_string(++tries));
    return Next::done();
  });
  host.advance(1s);
  const Sequence head = host->head();
  const Sequence version = volume.view().value().version;
  const auto retry = [&] {
    runtime.wake(volume);
    runtime.run_until_idle();
  };
  for (int wakes = 0; wakes < 12; ++wakes) retry();
  EXPECT_GE(tries, 12);
  EXPECT_EQ(host->head(), head + 1);
  EXPECT_EQ(volume.view().value().version, version);
  EXPECT_THAT(run_tool({"why", "volume/v", "-f", host.folder()}).out, HasSubstr("no route, try 3"));
  EXPECT_THAT(run_tool({"why", "ledger/l", "-f", host.folder()}).out,
              HasSubstr("thrown on purpose"));
  EXPECT_THAT(host.logged("reconciler_failing"), testing::SizeIs(1));
  fails = false;
  retry();
  EXPECT_THAT(volume.status().notes, IsEmpty());
  EXPECT_THAT(run_tool({"why", "volume/v", "-f", host.folder()}).out, Not(HasSubstr("no route")));
}

}  // namespace
}  // namespace recount::test
