#pragma once

// Refuses a deploy that would leave duplicates in a unique index.

#include <set>

#include "engine/core/replay/replay.hpp"

namespace recount::core {

// Throws VersionError if two resources have the same value in an index that is not among `earlier`,
// or whose machine is among `changed`. Other duplicates can only be the work of timers, which must
// not keep the same build from opening its journal. Throws MachineError if an index's function
// does.
void check_unique_indexes(const Replay& replay, const UniqueIndexes& earlier,
                          const std::set<const Definition*>& changed);

}  // namespace recount::core
