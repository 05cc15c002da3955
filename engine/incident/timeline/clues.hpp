#pragma once

// Recovers some history from a dump, using the timestamps inside its objects and its Kubernetes
// Events.

#include <string>
#include <vector>

#include "engine/incident/query/moment.hpp"
#include "engine/incident/query/object_archive.hpp"
#include "engine/incident/query/selection.hpp"

namespace recount::incident {

// Something that happened to an object, according to a timestamp in the object or in an Event.
struct Clue {
  Time time;
  Name name;
  std::string uid;
  // Never includes a condition's reason or message, because those may have changed after `time`.
  std::string what;
  Citation evidence;
};

// Returns the clues in order of time. A clue that several dumps contain is returned once.
[[nodiscard]] std::vector<Clue> find_clues(const journal::Journal& journal,
                                           const Selection& selection, std::optional<Time> since,
                                           std::optional<Time> until);

}  // namespace recount::incident
