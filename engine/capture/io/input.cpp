#include "engine/capture/io/input.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <system_error>
#include <utility>

#include <archive.h>
#include <fmt/core.h>
#include <unistd.h>

#include <recount/error.hpp>

namespace recount::capture {
namespace {

constexpr std::size_t block_size = 64U << 10U;

// The filters are enabled one by one, because enabling "all" would let libarchive run external
// programs for some formats.
ArchiveReader new_reader() {
  ArchiveReader reader(archive_read_new(), archive_read_free);
  for (const auto support : {archive_read_support_filter_xz, archive_read_support_filter_zstd,
                             archive_read_support_filter_bzip2, archive_read_support_format_raw,
                             archive_read_support_format_empty}) {
    support(reader.get());
  }
  return reader;
}

// Reads the file, or standard input for "-". libarchive can open a file itself, but before it
// closes a pipe it reads that pipe to its end, which may never come.
BlockSource blocks_of_file(const std::string& path, std::string& read_error) {
  std::shared_ptr<std::FILE> file;
  if (path != "-") {
    std::FILE* opened = std::fopen(path.c_str(), "rbe");
    if (opened == nullptr) throw IoError(path + ": " + std::generic_category().message(errno));
    file.reset(opened, [](std::FILE* done) { static_cast<void>(std::fclose(done)); });
  }
  return [file, &read_error,
          block = std::string(block_size, '\0')](std::string& /*unused*/) mutable {
    const ssize_t size = TEMP_FAILURE_RETRY(
        ::read(file ? fileno(file.get()) : STDIN_FILENO, block.data(), block.size()));
    if (size < 0) read_error = std::generic_category().message(errno);
    return std::string_view(block).substr(0, static_cast<std::size_t>(std::max<ssize_t>(size, 0)));
  };
}

}  // namespace

Input::Input(const std::string& path, std::function<void(std::uint64_t)> progress)
    : counts_(std::make_shared<ByteCounts>(ByteCounts{.progress = std::move(progress)})),
      reader_(new_reader()) {
  blocks_ = blocks_of_file(path, read_error_);
  const bool is_open = open_reader(reader_.get(), blocks_);
  if (!read_error_.empty()) throw IoError(path + ": " + read_error_);
  if (!is_open) throw IoError(path + ": " + error_of(reader_.get()));
  std::error_code ignored;
  counts_->is_stream =
      !std::filesystem::is_regular_file(path == "-" ? "/dev/stdin" : path, ignored);
  start(path + ": ");
  is_plain_file_ = !counts_->is_stream && !gunzip_ && archive_filter_count(reader_.get()) == 1;
}

Input::Input(const Input& container, BlockSource blocks)
    : counts_(container.counts_),
      depth_(container.depth_ + 1),
      blocks_([this, next = std::move(blocks), ended = false](std::string& /*read_error*/) mutable {
        const std::string_view block = ended ? std::string_view() : next(read_error_);
        ended = block.empty();
        return block;
      }),
      reader_(new_reader()) {
  if (!open_reader(reader_.get(), blocks_)) throw IoError(error_of(reader_.get()));
  start("");
}

void Input::start(const std::string& error_prefix) {
  counts_->unpacked.resize(std::max(counts_->unpacked.size(), depth_ + 1));
  archive_entry* entry = nullptr;
  const int header = archive_read_next_header(reader_.get(), &entry);
  if (header < ARCHIVE_WARN) throw IoError(error_prefix + error_of(reader_.get()));
  ended_ = header == ARCHIVE_EOF;

  const auto read_head = [this](std::size_t size) {
    while (text_.size() < size && read_text()) {
    }
  };
  read_head(2);
  if (text_.starts_with("\x1F\x8B")) {
    gunzip_.emplace();
    gzipped_ = std::exchange(text_, {});
  }
  // Windows PowerShell writes UTF-16 when it redirects output to a file.
  read_head(3);
  if (text_.starts_with("\xFF\xFE") || text_.starts_with("\xFE\xFF")) {
    from_utf16_.reset(iconv_open("UTF-8", "UTF-16"));
    unconverted_ = std::exchange(text_, {});
    convert_utf16();
  }
  if (text_.starts_with("\xEF\xBB\xBF")) start_ = 3;
  repetition_.add(window());
}

bool Input::read_block(std::string& into) {
  if (ended_ || is_past_limit()) return false;
  const std::size_t before = into.size();
  if (gzipped_.empty()) {
    const std::string_view block = next_block(reader_.get(), read_error_);
    if (block.empty()) {
      ended_ = true;
      if (gunzip_ && !gunzip_->is_complete()) read_error_ = "the gzip data is cut short";
      return false;
    }
    if (depth_ == 0) {
      counts_->read = static_cast<std::uint64_t>(archive_filter_bytes(reader_.get(), -1));
      counts_->progress(counts_->read);
    }
    (gunzip_ ? gzipped_ : into) += block;
  }
  if (gunzip_) gunzip_slice(into);
  count_unpacked(into.size() - before);
  return true;
}

void Input::count_unpacked(std::size_t unpacked) {
  const std::uint64_t total = counts_->unpacked[depth_] += unpacked;
  if (total > unpack_allowance && total / max_unpack_ratio > counts_->read)
    counts_->is_past_limit = true;
}

// Decompresses only a slice at a time, because a whole block can unpack to 64 MiB.
void Input::gunzip_slice(std::string& into) {
  constexpr std::size_t slice_size = 4U << 10U;
  const std::string_view error =
      gunzip_->unpack(std::string_view(gzipped_).substr(0, slice_size), into);
  gzipped_.erase(0, slice_size);
  if (error.empty()) return;
  read_error_ =
      fmt::format("the gzip data is damaged ({}), so what came before may be wrong too", error);
  ended_ = true;
}

void Input::convert_utf16() {
  std::string converted(2 * unconverted_.size(), '\0');
  char* from = unconverted_.data();
  char* to = converted.data();
  std::size_t from_left = unconverted_.size();
  std::size_t to_left = converted.size();
  if (iconv(from_utf16_.get(), &from, &from_left, &to, &to_left) == std::size_t(-1) &&
      errno == EILSEQ) {
    read_error_ = "it is not valid UTF-16";
    ended_ = true;
  }
  text_.append(converted.data(), to);
  unconverted_.erase(0, unconverted_.size() - from_left);
}

bool Input::extend() {
  const std::size_t known = window().size();
  if (!read_text()) return false;
  if (is_plain_file_) return true;
  repetition_.add(window().substr(known));
  const std::uint64_t limit = repetition_.is_one_byte() ? unpack_allowance : max_repetition;
  if (repetition_.length() > limit) {
    throw UnreadableFile(fmt::format(
        "it repeats the same text for more than {} MiB, which is the limit for a pipe or a "
        "compressed file; if it is genuine, save it as a plain file first",
        limit >> 20U));
  }
  return true;
}

bool Input::read_text() {
  text_.erase(0, std::exchange(start_, 0));
  if (!from_utf16_) return read_block(text_);
  if (!read_block(unconverted_)) return false;
  convert_utf16();
  return true;
}

bool Input::ensure(std::size_t size) {
  while (window().size() < size) {
    if (!extend()) return false;
  }
  return true;
}

std::string_view Input::peek_line(std::size_t max_size) {
  for (std::size_t searched = 0;;) {
    const std::size_t end = window().find('\n', searched);
    if (end != std::string_view::npos) return window().substr(0, end + 1);
    searched = window().size();
    if (searched >= max_size || !extend()) return window();
  }
}

void Input::consume(std::size_t size) {
  const std::string_view passed = window().substr(0, size);
  column_ += passed.size();
  for (std::size_t end = passed.find('\n'); end != std::string_view::npos;
       end = passed.find('\n', end + 1)) {
    ++line_;
    column_ = passed.size() - end - 1;
  }
  start_ += passed.size();
}

void Input::skip_line() {
  const std::size_t first_column = column_;
  for (const LineNumber skipped = line_; line_ == skipped && ensure(1);) {
    consume(peek_line(block_size).size());
    if (line_ == skipped) limit_skipping(column_ - first_column);
  }
}

void Input::skip_rest() {
  std::uint64_t skipped = 0;
  for (std::string_view block = take_block(); !block.empty(); block = take_block()) {
    // An archive gives the size of each file in it, so only the outermost file can be endless.
    if (depth_ == 0) limit_skipping(skipped += block.size());
  }
}

void Input::limit_skipping(std::uint64_t size) const {
  constexpr std::uint64_t max_skipped = 128U << 20U;
  if (!counts_->is_stream || size <= max_skipped) return;
  throw UnreadableFile(
      fmt::format("line {}: more than {} MiB of it hold no whole record, which is the limit for a "
                  "pipe; if it is genuine, save it as a plain file first",
                  line_, max_skipped >> 20U));
}

bool Input::count_aliased(std::uint64_t size) {
  constexpr std::uint64_t allowance = 16U << 20U;
  constexpr std::uint64_t max_ratio = 16;
  constexpr std::uint64_t max_aliased = 64U << 20U;
  counts_->aliased += size;
  return counts_->aliased <=
         std::min(allowance + (max_ratio * counts_->unpacked[depth_]), max_aliased);
}

std::string_view Input::take_block() {
  while (window().empty() && read_text()) {
  }
  return std::string_view(text_).substr(std::exchange(start_, text_.size()));
}

}  // namespace recount::capture
