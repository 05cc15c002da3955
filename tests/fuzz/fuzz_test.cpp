// Runs each fuzz target without a fuzzer: on its seeds, on damaged copies of them, and on the files
// in findings/.

#include <algorithm>
#include <random>

#include <gmock/gmock.h>

#include <recount/error.hpp>

#include "tests/fuzz/targets.hpp"
#include "tests/support/scratch.hpp"

namespace recount::test {
namespace {

std::vector<std::filesystem::path> findings() {
  std::vector<std::filesystem::path> paths;
  for (const auto& file : std::filesystem::directory_iterator("tests/fuzz/findings")) {
    if (file.path().filename() != "README.md") paths.push_back(file);
  }
  return paths;
}

bool is_finding_of(const FuzzTarget& target, const std::filesystem::path& finding) {
  return finding.filename().native().starts_with(std::string(target.name) + '-');
}

class Fuzzed : public testing::TestWithParam<FuzzTarget> {
 protected:
  // Returns the message if the target refuses the input. Any other exception fails the test.
  static std::optional<std::string> refusal_of(std::string_view input) try {
    GetParam().run(input);
    return std::nullopt;
  } catch (const Error& error) {
    return error.what();
  }
};

// A seed that is refused leads the fuzzer nowhere.
TEST_P(Fuzzed, AcceptsEverySeed) {
  const std::vector<std::string> seeds = GetParam().seeds();
  ASSERT_FALSE(seeds.empty());
  for (const std::string& seed : seeds)
    EXPECT_EQ(refusal_of(seed), std::nullopt) << testing::PrintToString(seed.substr(0, 200));
}

TEST_P(Fuzzed, SurvivesDamagedSeeds) {
  const std::vector<std::string> seeds = GetParam().seeds();
  std::mt19937 random(1);
  for (int round = 0; round < 60; ++round) {
    std::string input = seeds.at(random() % seeds.size());
    const std::size_t position = random() % input.size();
    if (round % 3 == 0) {
      input.resize(position);
    } else {
      input[position] = static_cast<char>(random());
    }
    EXPECT_NO_THROW(refusal_of(input)) << "round " << round;
  }
}

TEST_P(Fuzzed, SurvivesItsFindings) {
  std::vector<std::filesystem::path> own = findings();
  std::erase_if(own, [](const auto& finding) { return !is_finding_of(GetParam(), finding); });
  ASSERT_FALSE(own.empty());
  for (const auto& finding : own) EXPECT_NO_THROW(refusal_of(read_file(finding))) << finding;
}

INSTANTIATE_TEST_SUITE_P(Target, Fuzzed,
                         testing::ValuesIn(fuzz_targets().begin(), fuzz_targets().end()),
                         [](const auto& given) { return std::string(given.param.name); });

TEST(FuzzFindings, EachIsNamedForATarget) {
  for (const auto& finding : findings()) {
    EXPECT_TRUE(std::ranges::any_of(fuzz_targets(), [&](const FuzzTarget& target) {
      return is_finding_of(target, finding);
    })) << finding;
  }
}

}  // namespace
}  // namespace recount::test
