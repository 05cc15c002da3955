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
  [[nodiscard]] static Progress read(const std::filesystem::path& folder);
  // Likewise, but neither is needed.
  [[nodiscard]] static Progress read_any(const std::filesystem::path& folder);
  [[nodiscard]] static bool has_quick_copy(const std::filesystem::path& folder);

  HeadMark(const std::filesystem::path& folder, Progress progress);

  // All of that must be durable already.
  void advance(Progress progress);
  void make_durable();

 private:
  std::filesystem::path folder_;
  File quick_;
  Progress progress_;
  unsigned advances_ = 0;
};

}  // namespace recount::journal
