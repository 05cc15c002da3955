#pragma once

#include <string>

#include <recount/time.hpp>

namespace recount::incident {

// "2h3m", "45s" or "300ms".
[[nodiscard]] std::string format_duration(Duration duration);

}  // namespace recount::incident
