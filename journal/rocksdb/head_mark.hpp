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
// There are two copies. HEAD is overwritten after every sync of the journal. It is never synced
// itself, so it is cheap, but a power loss may corrupt it. HEAD.synced is replaced durably on every
// 1,024th `advance`, and by `make_durable`.
//
// Only the journal's writer creates a HeadMark, and it must not be used by two threads at once.
class HeadMark {
 public:
  // Returns the higher of the valid copies. Throws DamageError if HEAD.synced is missing or
  // corrupt.
  [[nodiscard]] static DurablePosition read(const std::filesystem::path& folder);
  // Like `read`, but a missing or corrupt copy counts as zero, even if it is HEAD.synced.
  [[nodiscard]] static DurablePosition read_for_salvage(const std::filesystem::path& folder);
  // Whether HEAD exists and passes its checksum.
  [[nodiscard]] static bool has_unsynced_copy(const std::filesystem::path& folder);

  HeadMark(const std::filesystem::path& folder, DurablePosition position);

  // Moves the mark. Everything up to `position` must already be durable.
  void advance(DurablePosition position);
  void make_durable();

 private:
  std::filesystem::path folder_;
  File unsynced_file_;
  DurablePosition position_;
  unsigned advances_ = 0;
};

}  // namespace recount::journal
