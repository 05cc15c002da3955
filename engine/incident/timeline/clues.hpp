#pragma once

// The history that hides in a dump: the times within its objects, and its core Events.

#include <string>
#include <vector>

#include "engine/incident/query/moment.hpp"
#include "engine/incident/query/object_archive.hpp"
#include "engine/incident/query/selection.hpp"

namespace recount::incident {

struct Clue {
  Time time;
  Name name;
  std::string uid;
  std::string what;  // never a condition's reason or message, which may be newer than its time
  Citation evidence;
};

// In order of time, and each once, however many dumps have it.
[[nodiscard]] std::vector<Clue> find_clues(const journal::Journal& journal,
                                           const Selection& selection, std::optional<Time> since,
                                           std::optional<Time> until);

}  // namespace recount::incident
