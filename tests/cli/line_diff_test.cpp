// Tests the comparison of texts that `recount diff` prints.
#include <algorithm>
#include <string>
#include <vector>

#include <gtest/gtest.h>

#include "engine/incident/diff/line_diff.hpp"

namespace recount::test {
namespace {

using incident::DiffLine;

// Checks that the diff holds both texts, and returns the number of lines that it keeps.
std::size_t kept_lines(const std::string& before, const std::string& after) {
  std::string old_text;
  std::string new_text;
  std::size_t kept = 0;
  for (const DiffLine& line : incident::diff_lines(before, after)) {
    if (line.type != DiffLine::Type::added) old_text += line.text;
    if (line.type != DiffLine::Type::removed) new_text += line.text;
    if (line.type == DiffLine::Type::kept) ++kept;
  }
  EXPECT_EQ(old_text, before);
  EXPECT_EQ(new_text, after);
  return kept;
}

// The length of the longest common subsequence, for texts whose lines are single letters.
std::size_t common_lines(const std::string& before, const std::string& after) {
  std::vector<std::size_t> row(after.size() / 2 + 1);
  for (std::size_t at = 0; at < before.size(); at += 2) {
    const std::vector<std::size_t> above = row;
    for (std::size_t column = 1; column < row.size(); ++column) {
      row[column] = before[at] == after[2 * column - 2] ? above[column - 1] + 1
                                                        : std::max(above[column], row[column - 1]);
    }
  }
  return row.back();
}

TEST(LineDiff, IsShortestForAllSmallTexts) {
  std::vector<std::string> texts{""};
  for (std::size_t index = 0; texts[index].size() < 10; ++index) {
    for (const char* line : {"a\n", "b\n"}) texts.push_back(texts[index] + line);
  }
  for (const std::string& before : texts) {
    for (const std::string& after : texts)
      ASSERT_EQ(kept_lines(before, after), common_lines(before, after)) << before << "to\n"
                                                                        << after;
  }
}

TEST(LineDiff, KeepsOnlyTheEndsOfTextsThatDifferTooMuch) {
  std::string before = "first\n";
  std::string after = before;
  for (int line = 0; line < 1001; ++line) {
    before += "old\n";
    after += "new\n";
  }
  EXPECT_EQ(kept_lines(before + "middle\nold\nlast", after + "middle\nnew\nlast"), 2);
}

}  // namespace
}  // namespace recount::test
