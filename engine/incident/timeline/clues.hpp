#pragma once

// Recovers the history that changes no state: from the timestamps inside the objects of a dump,
// from Kubernetes Events, and from the writes that an audit log has without their content.

#include <string>
#include <vector>

#include "engine/incident/query/moment.hpp"
#include "engine/incident/query/object_archive.hpp"
#include "engine/incident/query/selection.hpp"

namespace recount::incident {

// Something that happened to an object, according to a timestamp in it, an Event or a request.
struct Clue {
  Time time;
  Name name;
  std::string uid;
  // Never includes a condition's reason or message, because those may have changed after `time`.
  std::string what;
  Citation evidence;
  // For a request in an audit log, who made it. It is also named in `what`.
  std::optional<std::string> user;
};

// Returns the clues in order of time. A clue that several dumps contain is returned once.
[[nodiscard]] std::vector<Clue> find_clues(const journal::Journal& journal,
                                           const Selection& selection, std::optional<Time> since,
                                           std::optional<Time> until);
// Like `find_clues`, for any choice of objects.
[[nodiscard]] std::vector<Clue> find_clues_about(const journal::Journal& journal,
                                                 const std::function<bool(const Name&)>& is_wanted,
                                                 std::optional<Time> since,
                                                 std::optional<Time> until);

}  // namespace recount::incident
