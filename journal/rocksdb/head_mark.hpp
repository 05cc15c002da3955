#pragma once

// The head mark, which lets a journal detect that acknowledged records have gone missing.

#include <filesystem>
#include <optional>

#include "journal/base/file.hpp"
#include "journal/base/store.hpp"

namespace recount::journal {

// Records how much of the journal has been acknowledged. The mark is kept outside RocksDB, because
// RocksDB opens without an error even if its write-ahead log has been truncated or deleted.
//
// There are two files. HEAD is replaced durably when writing starts. After every sync of the
// journal, its second page is overwritten without a sync, which is cheap. A power loss may tear
// that page, but cannot touch the first, so it leaves HEAD stale at worst. HEAD.synced is replaced
// durably when writing starts, on every 1,024th `advance`, and by `close`.
//
// Only the journal's writer creates a HeadMark, and it must not be used by two threads at once.
class HeadMark {
 public:
  struct Reading {
    DurablePosition position;  // the highest of the valid copies
    // HEAD is missing or corrupt, and HEAD.synced does not say that the journal was closed. More
    // than `position` may therefore have been acknowledged.
    bool is_lost = false;
  };

  // Throws DamageError if HEAD.synced is missing or corrupt.
  [[nodiscard]] static Reading read(const std::filesystem::path& folder);
  // Like `read`, but a missing or corrupt HEAD.synced counts as zero.
  [[nodiscard]] static Reading read_for_salvage(const std::filesystem::path& folder);

  // Replaces both files durably, and marks the journal as open. Nothing may be written to the
  // journal before that. Both files remain valid in format 1.
  HeadMark(const std::filesystem::path& folder, DurablePosition position);

  // Moves the mark. Everything up to `position` must already be durable.
  void advance(DurablePosition position);
  // Records durably that nothing has been acknowledged beyond the mark. It is the last call.
  void close();

 private:
  std::filesystem::path folder_;
  File head_file_;
  DurablePosition position_;
  unsigned advances_ = 0;
};

}  // namespace recount::journal
