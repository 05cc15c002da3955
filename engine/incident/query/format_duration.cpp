#include "engine/incident/query/format_duration.hpp"

#include <fmt/core.h>

namespace recount::incident {

std::string format_duration(Duration duration) {
  using namespace std::chrono_literals;
  const auto in = [&](Duration large, char large_unit, Duration small, char small_unit) {
    const auto rest = duration % large / small;
    return fmt::format("{}{}", duration / large, large_unit) +
           (rest > 0 ? fmt::format("{}{}", rest, small_unit) : "");
  };
  if (duration > 0s && duration < 1s) return fmt::format("{}ms", duration / 1ms);
  if (duration < 1min) return fmt::format("{}s", duration / 1s);
  if (duration < 1h) return in(1min, 'm', 1s, 's');
  return duration < 48h ? in(1h, 'h', 1min, 'm') : in(24h, 'd', 1h, 'h');
}

}  // namespace recount::incident
