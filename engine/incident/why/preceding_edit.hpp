#pragma once

// Finds the edit that came before a problem, which `why` shows as a possible trigger.

#include <optional>

#include "engine/incident/diff/edits.hpp"
#include "engine/incident/why/cause_search.hpp"

namespace recount::incident {

// Returns the last change of a spec before `since`, which is when the problem began. The resources
// on the path are tried from the top down, because people edit the top resource and controllers
// pass the change on.
[[nodiscard]] std::optional<Edit> find_preceding_edit(const CausePath& path,
                                                      std::optional<Time> since);

}  // namespace recount::incident
