#include "journal/rocksdb/log_file.hpp"

#include <fcntl.h>

#include <algorithm>
#include <string>

namespace recount::journal {
namespace {

// As a record's header, these bytes give a length that no record can have. Zeros would not do,
// because RocksDB skips zeros. If a power loss kept a later write and lost an earlier one, recovery
// would then go on past the gap.
constexpr char padding_byte = '\xff';
constexpr std::uint64_t padding_size = 64U << 10U;
// Padding means writing each byte twice, which pays only if many syncs share one step of growth.
constexpr std::uint64_t small_sync_size = padding_size / 8;
constexpr unsigned small_syncs_before_padding = 2;

}  // namespace

LogFile::LogFile(const std::filesystem::path& path)
    : path_(path), file_(path, O_WRONLY | O_CREAT | O_TRUNC) {}

void LogFile::append(std::string_view bytes) {
  const std::uint64_t end = size_ + bytes.size();
  file_.write(size_, bytes);
  size_ = end;
  if (small_syncs_ < small_syncs_before_padding || end - synced_size_ > small_sync_size) return;
  if (end > padded_size_) {
    file_.write(end, std::string(padding_size, padding_byte));
    padded_size_ = end + padding_size;
  }
  // A sync is likely to follow, so let the disk work while RocksDB finishes its write.
  file_.start_writeback();
}

void LogFile::sync() {
  const std::uint64_t size = size_;
  file_.sync_data();
  const bool is_small = size - synced_size_.exchange(size) <= small_sync_size;
  small_syncs_ = is_small ? std::min(small_syncs_ + 1, small_syncs_before_padding) : 0;
}

// Linux reports a failed write once to each descriptor. This uses a descriptor of its own, so that
// it cannot take that report from a `sync` that is running at the same time.
void LogFile::finish() const {
  const File file(path_, O_WRONLY);
  if (padded_size_ > size_) file.truncate(size_);
  file.sync();
}

}  // namespace recount::journal
