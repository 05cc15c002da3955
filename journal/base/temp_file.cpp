#include "journal/base/temp_file.hpp"

namespace recount::journal {

TempFile::Extent TempFile::append(std::string_view bytes) {
  constexpr std::size_t max_bytes_in_memory = 4U << 20U;
  const Extent extent{.offset = spilled_ + tail_.size(), .size = bytes.size()};
  if (tail_.size() + bytes.size() <= max_bytes_in_memory) {
    // Once there is much to keep, growing step by step would only copy it again and again.
    constexpr std::size_t small = 64U << 10U;
    if (tail_.size() + bytes.size() > small) tail_.reserve(max_bytes_in_memory);
    tail_ += bytes;
    return extent;
  }
  if (!file_) file_.emplace(File::anonymous());
  file_->write(spilled_, tail_);
  file_->write(extent.offset, bytes);
  spilled_ = extent.offset + extent.size;
  tail_.clear();
  return extent;
}

std::string TempFile::read(Extent extent) const {
  if (file_ && extent.offset < spilled_) return file_->read(extent.offset, extent.size);
  return tail_.substr(extent.offset - spilled_, extent.size);
}

}  // namespace recount::journal
