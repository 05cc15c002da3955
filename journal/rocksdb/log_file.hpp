#pragma once

// The file behind one of RocksDB's write-ahead logs.

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <string_view>

#include "journal/base/file.hpp"

namespace recount::journal {

// Appends to a write-ahead log, in a way that keeps frequent small syncs cheap.
//
// A sync of a file that has grown must also store the file's new size, which takes another write to
// the disk. So while syncs are frequent, the file grows in steps: it gets padding, and the records
// that follow overwrite that padding. RocksDB takes the padding for a torn record, which is where
// its recovery stops.
//
// One `sync` may run beside any other call. Every failure is thrown as an IoError.
class LogFile {
 public:
  // Creates an empty file.
  explicit LogFile(const std::filesystem::path& path);

  // The number of bytes that have been appended.
  [[nodiscard]] std::uint64_t size() const { return size_; }

  void append(std::string_view bytes);
  void sync();
  // Removes the padding, and syncs. Call it before the next log is started, because RocksDB expects
  // a torn record only in the last log.
  void finish() const;

 private:
  std::filesystem::path path_;
  File file_;
  std::atomic<std::uint64_t> size_ = 0;
  std::uint64_t padded_size_ = 0;
  std::atomic<std::uint64_t> synced_size_ = 0;
  std::atomic<unsigned> small_syncs_ = 0;  // how many of the latest syncs had little to write
};

}  // namespace recount::journal
