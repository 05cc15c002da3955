#pragma once

// Reads a journal's observations through their indexes. Some records have no index: those of
// format 1, of a repaired journal, before the base, and the latest of a running recorder.

#include <deque>
#include <functional>
#include <set>
#include <string>

#include <boost/unordered/unordered_flat_map.hpp>

#include <recount/name.hpp>

#include "journal/base/temp_file.hpp"
#include "journal/journal.hpp"

namespace recount::incident {

// Goes through the records from `from` to `through` in order. It visits each index that lies within
// them, and each attachment of the records that those indexes do not cover.
void read_indexes_or_attachments(const journal::Journal& journal, Sequence from, Sequence through,
                                 const std::function<void(journal::AttachmentIndex)>& visit_index,
                                 const std::function<void(Sequence, std::string_view)>& visit);

// Visits, in order, the attachments from `from` to `through` whose observation has a wanted name,
// or is an Event if `wants_events`. It may visit others too.
void read_observations_of(const journal::Journal& journal, Sequence from, Sequence through,
                          const std::function<bool(const Name&)>& is_wanted, bool wants_events,
                          const std::function<void(Sequence, std::string_view)>& visit);

// Reads single attachments of the records that an index covers, and keeps those that were stored
// beside the latest ones. The versions of one object lie in many blocks, so reading the history of
// many objects comes back to each block again and again. A block that is needed again after it was
// dropped is therefore copied to a temporary file, and no block is decompressed more than twice.
class AttachmentCache {
 public:
  explicit AttachmentCache(const journal::Journal& journal, std::size_t max_blocks = 32)
      : journal_(&journal), max_blocks_(max_blocks) {}

  // The result is valid until the next call. Throws DamageError if there is no such attachment.
  [[nodiscard]] std::string_view read(Sequence sequence);

 private:
  const journal::Journal* journal_;
  std::size_t max_blocks_;
  std::deque<journal::AttachmentBlock> blocks_;  // the latest comes first
  std::set<Sequence> read_blocks_;  // the first record of each block that has been read
  journal::TempFile file_;
  boost::unordered_flat_map<Sequence, journal::TempFile::Extent> copies_;
  std::string last_copy_;  // what `read` last took from the file
};

}  // namespace recount::incident
