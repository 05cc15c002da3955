#pragma once

// Puts a note into the status of a resource whose passes keep failing, and takes it away again.

#include <cstdint>
#include <string_view>

#include "engine/core/write/engine_impl.hpp"

namespace recount::runtime {

// Call it after each pass that has thrown. `in_a_row` counts those passes, and includes this one.
// A message often holds a time or an id, so the note is written only after 3 failures, and is
// brought up to date only after 30, 300 and so on. It does not throw.
void note_failure(core::EngineImpl& engine, Incarnation resource, std::string_view message,
                  std::uint64_t in_a_row);
// Call it after a pass has succeeded, if the resource has the note. It does not throw.
void note_recovery(core::EngineImpl& engine, Incarnation resource);

}  // namespace recount::runtime
