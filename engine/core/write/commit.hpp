#pragma once

// The commit path: the one function through which every new frame reaches the journal.

#include <cstdint>

#include "journal/journal.hpp"

namespace recount::core {

enum class SyncMode : std::uint8_t {
  sync,     // The frame survives a power loss.
  no_sync,  // The frame survives the death of the process, but a power loss may take it.
};

// Appends the frame, together with its catalog entries and attachments, and returns the journal's
// new head. The caller may acknowledge the frame's records once this returns, and not before. The
// frame may be empty; with `SyncMode::sync`, earlier frames are then still made durable.
//
// An engine (through GroupCommit) and a standalone Writer both commit through this function, so
// anything that must happen to every frame before it is acknowledged belongs here.
//
// Only one thread at a time may commit to a journal. The call blocks on the disk, so the caller
// must not hold the engine's lock. Throws OutcomeUnknown if the write or the sync fails.
Sequence commit_frame(journal::Journal& journal, const journal::Commit& frame, SyncMode mode);

}  // namespace recount::core
