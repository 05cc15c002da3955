#pragma once

#include <string>
#include <string_view>

namespace recount::capture {

inline constexpr std::string_view hidden_marker = "<hidden>";

// Whether the value of a flag or a parameter of that name is a credential, as of "--db-password".
[[nodiscard]] bool names_credential(std::string_view name);

// With the marker for the password of a URL, and for the value of each such NAME=VALUE. So it
// changes no text that lacks both '@' and '='.
[[nodiscard]] std::string without_credentials(std::string_view text);

}  // namespace recount::capture
