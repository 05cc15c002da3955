#pragma once

// Removes secrets from an object before it is stored.

#include <string>
#include <string_view>

#include "engine/capture/syntax/json.hpp"

namespace recount::capture {

// Returns the object as JSON, with `hidden_marker` in place of each secret. The secrets are a
// Secret's values and annotations, a MachineConfig's configuration, a Route's TLS key, the values
// of environment variables, text under a key that ends in "password", the annotations in which
// tools keep a copy of an object, and credentials in any text.
[[nodiscard]] std::string redact(Json object, std::string_view kind);

}  // namespace recount::capture
