#pragma once

// Finds the value that follows a credential's name in a message.

#include <string_view>

#include "engine/capture/redaction/characters.hpp"

namespace recount::capture::redaction {

// Returns the range to hide if `word` names a credential and a value follows it, in the syntax of a
// shell, a URL, JSON, YAML, XML, an HTTP header, Go's formatting or a sentence. When it is unclear
// where the value ends, the range is longer rather than shorter.
[[nodiscard]] TextRange find_named_value(std::string_view text, TextRange word);

// Returns the value that replaces a hidden one or is compared with it, as in `"<hidden>" -> "new"`.
// The text of an XML element after a hidden attribute counts too. `first_end` is the end of the
// hidden value.
[[nodiscard]] TextRange find_second_value(std::string_view text, std::size_t first_end);

}  // namespace recount::capture::redaction
