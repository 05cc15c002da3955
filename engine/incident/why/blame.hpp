#pragma once

// Finds the change that explains a cause, and the later one that brought the cause to light.

#include <optional>
#include <vector>

#include "engine/incident/why/cause_search.hpp"
#include "engine/incident/why/changes.hpp"

namespace recount::incident {

struct Blame {
  std::optional<Edit> edit;
  std::optional<Edit> exposed_by;
  // `edit` changed one of the problem's suspects, and did not merely come last.
  bool is_of_suspect = false;
};

// `problem` is the one at the end of `path`, with its details added.
[[nodiscard]] Blame find_blame(const CausePath& path, const Problem& problem,
                               ChangeHistory& history);

// The last few changes in a namespace in the day up to `until`, newest first.
[[nodiscard]] std::vector<Edit> recent_changes(const std::string& space, std::optional<Time> until,
                                               ChangeHistory& history);

}  // namespace recount::incident
