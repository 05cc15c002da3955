// Runs each fuzz target on its seeds, and on every input that once broke it.
#include <algorithm>

#include <gtest/gtest.h>

#include <recount/error.hpp>

#include "tests/fuzz/targets.hpp"
#include "tests/support/scratch.hpp"

namespace recount::test {
namespace {

class Fuzzed : public testing::TestWithParam<FuzzTarget> {
 protected:
  static bool accepts(std::string_view input) try {
    GetParam().run(input);
    return true;
  } catch (const Error&) {
    return false;
  }
};

TEST_P(Fuzzed, AcceptsMostOfItsSeedsAndSurvivesItsFindings) {
  const std::vector<std::string> seeds = GetParam().seeds();
  EXPECT_GT(std::ranges::count_if(seeds, accepts), std::ssize(seeds) / 2);
  for (const auto& finding : std::filesystem::directory_iterator("tests/fuzz/findings")) {
    if (finding.path().filename().native().starts_with(GetParam().name)) {
      EXPECT_NO_THROW(accepts(read_file(finding))) << finding;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Target, Fuzzed,
                         testing::ValuesIn(fuzz_targets().begin(), fuzz_targets().end()),
                         [](const auto& given) { return std::string(given.param.name); });

}  // namespace
}  // namespace recount::test
