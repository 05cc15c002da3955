#pragma once

#include <string>
#include <string_view>

#include "engine/capture/json.hpp"

namespace recount::capture {

inline constexpr std::string_view hidden_marker = "<hidden>";

// The object as JSON, with the marker in place of a Secret's values, a MachineConfig's
// configuration, environment values and the last-applied annotation.
[[nodiscard]] std::string redact(Json object, std::string_view kind);

}  // namespace recount::capture
