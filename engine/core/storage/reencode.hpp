#pragma once

// Copies stored records into a new frame. Compaction, pruning and repair all do so through this
// function, so that a new frame keeps everything that the old frame holds about a record.

#include <span>
#include <vector>

#include "engine/core/storage/frame_cursor.hpp"

namespace recount::core {

// Adds the records of the cursor's open frame to `builder`, except those up to `after`. Calls
// `on_added(record, transitions)` after adding each record; that call may take the builder's frame.
// The cursor and the builder must share their catalog and their strings.
void reencode_records(FrameCursor& cursor, Sequence after, FrameBuilder& builder, auto on_added) {
  std::vector<Transition> transitions;
  while (!cursor.at_end()) {
    const Record& record = cursor.next(transitions);
    if (record.sequence <= after) continue;
    builder.add(record, transitions);
    for (const FrameChecksum& checksum : cursor.checksums_at(record.sequence))
      builder.add_checksum(checksum.machine, checksum.value);
    on_added(record, std::span<const Transition>(transitions));
  }
}

}  // namespace recount::core
