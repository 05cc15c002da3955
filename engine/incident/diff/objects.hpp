#pragma once

// The `get` question, and what it shares with `diff`. Both are about the captured objects
// themselves.

#include <set>
#include <span>
#include <string>
#include <vector>

#include "engine/incident/query/moment.hpp"
#include "engine/incident/query/object_archive.hpp"
#include "engine/incident/query/selection.hpp"

namespace recount::incident {

// Throws UsageError if the selection is ambiguous or unknown, and for a journal that a host wrote,
// because such a journal holds no objects.
[[nodiscard]] std::set<Name> selected_names(const journal::Journal& journal,
                                            const ObjectArchive& archive,
                                            const Selection& selection);

// Returns no entries if none of them is a whole version.
[[nodiscard]] std::span<const ObjectArchive::Entry> from_last_whole_version(
    std::span<const ObjectArchive::Entry> entries);

// The warning for an observation of the form `missed`.
[[nodiscard]] std::string doubt_of(const RawObject& missed);

struct ObjectAnswer {
  Name name;
  std::string json;  // with its secrets hidden
  std::vector<std::string> warnings;
};

// Throws UsageError unless the selection names exactly one object that exists at the moment.
[[nodiscard]] ObjectAnswer object_at(const journal::Journal& journal, const Selection& selection,
                                     const Moment& moment);

}  // namespace recount::incident
