#pragma once

// Appends a range of one journal's records to another journal.

#include "engine/core/storage/frame.hpp"

namespace recount::core {

// Stores a commit in `target`, with the attachments that `source` has for its records, and packs
// whatever is due.
void append_with_attachments(journal::Commit commit, const journal::Journal& source,
                             journal::Journal& target);

// Copies the records after the target's head, up to `until`, with their attachments and snapshots.
// The target must already have the source's catalog. A deploy's snapshot is stored after its
// record, so the target must not be visible until the copy is complete.
void copy_records(const journal::Journal& source, journal::Journal& target, Sequence until);

// Gives the target the source's cursors, none of them beyond the target's head.
void copy_cursors_up_to_head(const journal::Journal& source, journal::Journal& target);

}  // namespace recount::core
