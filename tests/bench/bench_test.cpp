// Each trial throws if it ends in a wrong state, so these tests check results. They never check a
// time.

#include <gmock/gmock.h>

#include "bench/harness/suite.hpp"
#include "tests/support/program.hpp"
#include "tests/support/tool.hpp"

namespace recount::test {
namespace {

using bench::Seconds;
using bench::Trial;
using testing::HasSubstr;

TEST(Bench, ARatioIsTheMedianAgainstTheFastestBaseline) {
  std::vector<double> ours{4, 1, 2};
  const auto next_of_ours = [&] {
    const Trial trial{Seconds(ours.back()), 10};
    ours.pop_back();
    return trial;
  };
  const bench::Suite suite{
      .benchmarks = {{"ours", "", next_of_ours},
                     {"slow", "", [] { return Trial{Seconds(9), 2}; }},
                     {"fast", "", [] { return Trial{Seconds(8), 20}; }}},
      .ratios = {{"each", "ours", {"slow", "fast"}}, {"whole", "ours", {"fast"}, 0, true}}};
  const nlohmann::json results = bench::run_suite(suite, 3, [](auto) {}).json();
  EXPECT_DOUBLE_EQ(results["ratios"]["each"], 2);
  EXPECT_DOUBLE_EQ(results["spreads"]["each"]["least"], 1);
  EXPECT_DOUBLE_EQ(results["spreads"]["each"]["most"], 4);
  EXPECT_DOUBLE_EQ(results["ratios"]["whole"], 40);
}

TEST(Bench, EveryTrialRunsAtATinySize) {
  const Scratch scratch;
  Program run({"recount_bench", "--tiny", "--folder", scratch / "kept", "--json", scratch / "out"});
  ASSERT_EQ(run.end(), 0) << run.output();
  EXPECT_THAT(run.output(), HasSubstr("a made-up one"));
  const auto ratios = nlohmann::json::parse(read_file(scratch / "out")).at("ratios");
  EXPECT_EQ(ratios.size(), 21U);
  const std::string page = read_file("docs/performance.md");
  for (const auto& [key, ratio] : ratios.items()) {
    EXPECT_TRUE(ratio.is_number()) << key;
    EXPECT_THAT(page, HasSubstr('`' + key + '`'));
  }
}

TEST(Bench, TheReplayOfASameJobBaselineFailsOnAWrongTransition) {
  const Scratch scratch;
  const std::vector<std::string> command{"recount_bench",  "--tiny", "--folder",
                                         scratch / "kept", "--only", "replay_vs_same_job"};
  ASSERT_EQ(Program(command).end(), 0);
  // SQLite fills a page from its end, so the file ends with the transitions of a record.
  const std::string database = scratch / "kept/tiny/SQLite-same-job/events.db";
  std::string bytes = read_file(database);
  bytes.back() ^= 1;
  write_file(database, bytes);
  Program run(command);
  EXPECT_EQ(run.end(), 1);
  EXPECT_THAT(run.output(), HasSubstr("replay differs from record"));
}

TEST(Bench, TheLongRunRunsAtATinySize) {
  const Scratch scratch;
  Program run({"recount_bench", "--tiny", "--long", "--folder", scratch / "kept"});
  ASSERT_EQ(run.end(), 0) << run.output();
  EXPECT_THAT(run.output(), HasSubstr("import of ten times the log"));
  EXPECT_THAT(run.output(), HasSubstr("why about the present"));
  EXPECT_THAT(run.output(), HasSubstr("import of ten times the dumps"));
}

TEST(Bench, TheSoakRunsAtATinySize) {
  const Scratch scratch;
  Program run({"recount_bench", "--tiny", "--soak", "--folder", scratch / "kept"});
  ASSERT_EQ(run.end(), 0) << run.output();
  EXPECT_THAT(run.output(), HasSubstr("50000 events"));
}

TEST(Bench, TheCommandNamesAFolderThatItCannotUse) {
  const ToolResult printed = run_tool({"bench", "no/such/folder"});
  EXPECT_EQ(printed.exit, 2);
  EXPECT_THAT(printed.err, HasSubstr("no/such/folder: cannot make a folder there"));
}

}  // namespace
}  // namespace recount::test
