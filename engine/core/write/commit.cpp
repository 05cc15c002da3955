#include "engine/core/write/commit.hpp"

namespace recount::core {

Sequence commit_frame(journal::Journal& journal, const journal::Commit& frame, SyncMode mode) {
  const Sequence head = journal.append(frame);
  if (mode == SyncMode::sync) journal.sync(head);
  return head;
}

}  // namespace recount::core
