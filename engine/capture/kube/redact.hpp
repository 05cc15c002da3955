#pragma once

#include <string>
#include <string_view>

#include "engine/capture/syntax/json.hpp"

namespace recount::capture {

// The object as JSON, with the marker in place of a Secret's values and annotations, a
// MachineConfig's configuration, a Route's key, environment values, text under a key that ends in
// "password", the annotations in which tools keep a copy of an object, and credentials in any text.
[[nodiscard]] std::string redact(Json object, std::string_view kind);

}  // namespace recount::capture
