#pragma once

// The rule for messages: prose stays readable, and the credentials in it are hidden.

#include <string>
#include <string_view>

namespace recount::capture {

inline constexpr std::string_view hidden_marker = "<hidden>";

// Returns the message with `hidden_marker` in place of each value that follows a credential's name,
// each login in a URL, each PEM block, and each word that looks random. Calling it on its own
// result changes nothing. It takes linear time.
[[nodiscard]] std::string without_credentials(std::string_view text);

}  // namespace recount::capture
