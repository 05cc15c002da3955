#include "engine/incident/query/duration.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>

namespace recount::incident {

using namespace std::chrono_literals;
using std::chrono::days;

std::optional<Duration> parse_duration(std::string_view text) {
  constexpr auto units = std::to_array<std::pair<std::string_view, Duration>>(
      {{"ns", 1ns}, {"us", 1us}, {"ms", 1ms}, {"s", 1s}, {"m", 1min}, {"h", 1h}, {"d", 24h}});
  constexpr Duration century = days(36'500);
  Duration total{};
  do {
    std::uint32_t amount = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), amount);
    text = std::string_view(end, text.end());
    const auto* unit = std::ranges::find_if(
        units, [&](const auto& known) { return text.starts_with(known.first); });
    if (error != std::errc() || unit == units.end() || amount > (century - total) / unit->second) {
      return std::nullopt;
    }
    total += amount * unit->second;
    text.remove_prefix(unit->first.size());
  } while (!text.empty());
  return total;
}

}  // namespace recount::incident
