#pragma once

// Computes the typed state at an earlier record of a host's journal, for `Engine::at`.

#include <memory>

#include "engine/core/replay/replay.hpp"

namespace recount::core {

// Returns a replay that is just after the record. Throws VersionError unless the rules arrive at
// the recorded state. If only a revised built-in kind is in the way, the result lacks the built-in
// machines and their ancestors instead.
[[nodiscard]] std::unique_ptr<Replay> recover_past(const journal::Journal& journal,
                                                   const Rules& rules, Sequence sequence);

}  // namespace recount::core
