#pragma once

// Finds and hides credentials in free text, such as command lines, URLs and log messages.

#include <string>
#include <string_view>

namespace recount::capture {

inline constexpr std::string_view hidden_marker = "<hidden>";

// Whether `value` is a credential, judging by a `name` such as "--db-password". An empty value,
// "true", "false" and a reference to a variable such as "$(KEY)" are not credentials.
[[nodiscard]] bool is_credential(std::string_view name, std::string_view value);

// Returns the text with `hidden_marker` in place of the login in each URL, and of each credential
// that is written as NAME=VALUE or -NAME VALUE. Text that has no '@', '=' or space is never
// changed, so a caller can skip the call for such text.
[[nodiscard]] std::string without_credentials(std::string_view text);

}  // namespace recount::capture
