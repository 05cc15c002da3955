#include "engine/capture/io/input.hpp"

#include <algorithm>
#include <cerrno>
#include <system_error>
#include <utility>

#include <archive.h>
#include <fmt/core.h>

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

}  // namespace

Input::Input(const std::string& path, std::function<void(std::uint64_t)> progress)
    : counts_(std::make_shared<ByteCounts>(ByteCounts{.progress = std::move(progress)})),
      reader_(new_reader()) {
  const char* name = path == "-" ? nullptr : path.c_str();
  if (archive_read_open_filename(reader_.get(), name, block_size) != ARCHIVE_OK) {
    const int number = archive_errno(reader_.get());
    const bool is_system_error = number > 0 && number != EILSEQ;
    throw IoError(fmt::format(
        "{}: {}", path,
        is_system_error ? std::generic_category().message(number) : error_of(reader_.get())));
  }
  start(path + ": ");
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

  ensure(2);
  if (text_.starts_with("\x1F\x8B")) {
    gunzip_.emplace();
    unpack(std::exchange(text_, {}), text_);
  }
  // Windows PowerShell writes UTF-16 when it redirects output to a file.
  ensure(3);
  if (text_.starts_with("\xFF\xFE") || text_.starts_with("\xFE\xFF")) {
    from_utf16_.reset(iconv_open("UTF-8", "UTF-16"));
    unconverted_ = std::exchange(text_, {});
    convert_utf16();
  }
  if (text_.starts_with("\xEF\xBB\xBF")) start_ = 3;
}

bool Input::read_block(std::string& into) {
  if (ended_ || is_past_limit()) return false;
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
  unpack(block, into);
  return true;
}

void Input::count_unpacked(std::size_t unpacked) {
  const std::uint64_t total = counts_->unpacked[depth_] += unpacked;
  if (total > unpack_allowance && total / max_unpack_ratio > counts_->read)
    counts_->is_past_limit = true;
}

void Input::unpack(std::string_view block, std::string& into) {
  const std::size_t before = into.size();
  if (!gunzip_) {
    into += block;
  } else if (const std::string_view read_error = gunzip_->unpack(block, into);
             !read_error.empty()) {
    read_error_ = fmt::format("the gzip data is damaged ({}), so what came before may be wrong too",
                              read_error);
    ended_ = true;
  }
  count_unpacked(into.size() - before);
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
  for (const LineNumber skipped = line_; line_ == skipped && ensure(1);) {
    consume(peek_line(block_size).size());
  }
}

void Input::skip_rest() {
  while (!take_block().empty()) {
  }
}

std::string_view Input::take_block() {
  ensure(1);
  return std::string_view(text_).substr(std::exchange(start_, text_.size()));
}

}  // namespace recount::capture
