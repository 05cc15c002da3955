#pragma once

// The rule for free-form places: a value is kept only if it is plainly harmless.

#include <string>
#include <string_view>

#include "engine/capture/redaction/names.hpp"

namespace recount::capture::redaction {

// Whether the whole value may be stored, under a key that suggests `key`. Under a credential's key,
// that is only so for an empty value, a boolean, a time and a reference to a variable.
[[nodiscard]] bool is_harmless(std::string_view value, Suggests key);

// Returns what may be stored of the value. That is all of it, `hidden_marker`, or the harmless
// parts of a URL, a flag or NAME=VALUE. Calling it on its own result changes nothing.
[[nodiscard]] std::string harmless_part(std::string_view value, Suggests key);

}  // namespace recount::capture::redaction
