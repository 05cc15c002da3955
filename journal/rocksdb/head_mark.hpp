#pragma once

#include <filesystem>
#include <optional>

#include "journal/base/file.hpp"
#include "journal/base/store.hpp"

namespace recount::journal {

// What has been acknowledged, kept outside RocksDB, which opens without complaint when its
// write-ahead log has been cut short or deleted.
//
// There are two copies. One is overwritten after every sync and is never synced itself, so it costs
// nothing, but power loss may garble it. The other is replaced durably now and then.
class HeadMark {
 public:
  // The higher of the sound copies. Throws DamageError if the durable one is not sound.
  [[nodiscard]] static DurablePosition read(const std::filesystem::path& folder);
  // Likewise, but neither is needed.
  [[nodiscard]] static DurablePosition read_for_salvage(const std::filesystem::path& folder);
  [[nodiscard]] static bool has_unsynced_copy(const std::filesystem::path& folder);

  HeadMark(const std::filesystem::path& folder, DurablePosition position);

  // All of that must be durable already.
  void advance(DurablePosition position);
  void make_durable();

 private:
  std::filesystem::path folder_;
  File unsynced_file_;
  DurablePosition position_;
  unsigned advances_ = 0;
};

}  // namespace recount::journal
