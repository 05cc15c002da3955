#pragma once

#include <filesystem>

#include <recount/sequence.hpp>

#include "journal/file.hpp"

namespace recount::journal {

// The last acknowledged record, kept outside RocksDB, which opens without complaint when its
// write-ahead log has been cut short or deleted.
//
// There are two copies. One is overwritten after every sync and is never synced itself, so it costs
// nothing, but power loss may garble it. The other is replaced durably now and then.
class HeadMark {
 public:
  // The higher of the sound copies. Throws DamageError if the durable one is not sound.
  [[nodiscard]] static Sequence read(const std::filesystem::path& folder);

  HeadMark(const std::filesystem::path& folder, Sequence head);

  // The records up to `head` must be durable already.
  void advance(Sequence head);
  void make_durable();

 private:
  std::filesystem::path folder_;
  File quick_;
  Sequence head_;
  unsigned advances_ = 0;
};

}  // namespace recount::journal
