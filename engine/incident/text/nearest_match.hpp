#pragma once

// Suggests what a mistyped word may have meant.

#include <set>
#include <string>
#include <string_view>

namespace recount::incident {

// Returns a suffix for an error message, such as "; the nearest is pod". The suffix is empty if
// there are no choices.
[[nodiscard]] std::string nearest_match_hint(std::string_view wanted,
                                             const std::set<std::string>& choices);

}  // namespace recount::incident
