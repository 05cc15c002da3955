#pragma once

#include <string>
#include <string_view>

namespace recount::capture {

inline constexpr std::string_view hidden_marker = "<hidden>";

// By its name, as "--db-password". A truth value, or a variable as in "$(KEY)", is none.
[[nodiscard]] bool is_credential(std::string_view name, std::string_view value);

// With the marker for the login of a URL, and for each such value in NAME=VALUE or -NAME VALUE. So
// it changes no text that lacks all of '@', '=' and ' '.
[[nodiscard]] std::string without_credentials(std::string_view text);

}  // namespace recount::capture
