#pragma once

// Tells `forget` which objects an attachment is about.

#include <string_view>
#include <vector>

#include <recount/name.hpp>

namespace recount::capture {

// Returns the observed object's name, and also the name of the object that an Event is about, or of
// the child whose creation was refused. Throws DamageError.
[[nodiscard]] std::vector<Name> subjects_of_attachment(std::string_view attachment);

}  // namespace recount::capture
