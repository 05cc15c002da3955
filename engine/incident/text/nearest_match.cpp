#include "engine/incident/text/nearest_match.hpp"

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

#include <fmt/core.h>

namespace recount::incident {
namespace {

std::size_t edit_distance(std::string_view one, std::string_view other) {
  std::vector<std::size_t> row(other.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : one) {
    std::size_t diagonal = row[0]++;
    for (std::size_t column = 1; column < row.size(); ++column) {
      const std::size_t replaced = diagonal + (letter == other[column - 1] ? 0 : 1);
      diagonal =
          std::exchange(row[column], std::min({row[column] + 1, row[column - 1] + 1, replaced}));
    }
  }
  return row.back();
}

}  // namespace

std::string nearest_match_hint(std::string_view wanted, const std::set<std::string>& choices) {
  const auto nearest = std::ranges::min_element(
      choices, {}, [&](const std::string& choice) { return edit_distance(wanted, choice); });
  return nearest == choices.end() ? "" : fmt::format("; the nearest is {}", *nearest);
}

}  // namespace recount::incident
