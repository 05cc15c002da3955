#pragma once

// Reads Kubernetes' quantities, such as "512Mi" or "250m".

#include <optional>
#include <string_view>

namespace recount::capture {

// The value is approximate, and good only for comparing. The text may be in JSON's quotes.
[[nodiscard]] std::optional<double> parse_quantity(std::string_view text);

}  // namespace recount::capture
