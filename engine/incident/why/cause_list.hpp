#pragma once

// Turns the paths that a search found into the entries of an answer, one for each cause.

#include <vector>

#include "engine/incident/why/cause.hpp"
#include "engine/incident/why/cause_search.hpp"
#include "engine/incident/why/changes.hpp"

namespace recount::incident {

// The worst impact comes first, and at equal impact the oldest cause. If `history` is null, no
// change is blamed.
[[nodiscard]] std::vector<Cause> list_causes(std::vector<CausePath> paths, ChangeHistory* history);

}  // namespace recount::incident
