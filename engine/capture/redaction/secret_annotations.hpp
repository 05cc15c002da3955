#pragma once

// Controllers keep copies of a Secret's data in its annotations.

#include <string_view>

#include "engine/capture/syntax/json.hpp"

namespace recount::capture::redaction {

// Whether an annotation of `secret` may hold some of its data. The Secret may lack its data, as a
// PartialObjectMetadata does, so the annotation's key and form count too.
[[nodiscard]] bool may_copy_data(Json secret, std::string_view key, Json value);

// Whether the text is a copy of an object that is or contains a Secret.
[[nodiscard]] bool is_copy_of_secret(std::string_view text);

}  // namespace recount::capture::redaction
