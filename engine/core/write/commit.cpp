#include "engine/core/write/commit.hpp"

namespace recount::core {

Sequence commit_frame(journal::Journal& journal, const journal::Commit& frame, SyncMode mode) {
  const Sequence head = journal.append(frame);
  // A shared log has already made the frame durable, and its cache is synced in the background.
  if (mode == SyncMode::sync && journal.replicator() == nullptr) journal.sync(head);
  return head;
}

}  // namespace recount::core
