#pragma once

#include <optional>
#include <string_view>

#include <recount/time.hpp>

namespace recount::incident {

// "500ms", "10s", "1h30m" or "2d".
[[nodiscard]] std::optional<Duration> parse_duration(std::string_view text);

}  // namespace recount::incident
