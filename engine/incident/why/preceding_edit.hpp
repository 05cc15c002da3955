#pragma once

#include <optional>

#include "engine/incident/diff/edits.hpp"
#include "engine/incident/why/cause_search.hpp"

namespace recount::incident {

[[nodiscard]] std::optional<Edit> find_preceding_edit(const CausePath& path,
                                                      std::optional<Time> since);

}  // namespace recount::incident
