#pragma once

// Streams the text of a capture file, whatever its compression and encoding.

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include <iconv.h>

#include "engine/capture/io/blocks.hpp"
#include "engine/capture/io/gunzip.hpp"
#include "engine/capture/io/repetition.hpp"

namespace recount::capture {

using LineNumber = std::uint64_t;

// Thrown when it would be wrong or futile to read on in a file. The message gives the cause, and
// the caller adds the file's name.
class UnreadableFile : public std::runtime_error {
 public:
  using runtime_error::runtime_error;
};

// A sliding window over the text of a file. It decompresses gzip, xz, zstd and bzip2, converts
// UTF-16 to UTF-8, and tracks the line number. Only the text in the window is held in memory.
//
// The functions that read throw UnreadableFile if the text seems to have no end. The exception is
// `take_block`, which libarchive calls.
class Input {
 public:
  // Opens a file, or standard input if `path` is "-". `progress` is called with the number of bytes
  // that have been read from the file, before decompression. Throws IoError.
  Input(const std::string& path, std::function<void(std::uint64_t bytes)> progress);
  // Opens a file inside the archive that `container` is reading. `container` must outlive this
  // Input. Throws IoError.
  Input(const Input& container, BlockSource blocks);
  Input(const Input&) = delete;
  Input& operator=(const Input&) = delete;
  ~Input() = default;

  // The text that has been read and not yet consumed. The view is valid until the next `extend`,
  // which `ensure` and `peek_line` may also call.
  [[nodiscard]] std::string_view window() const { return std::string_view(text_).substr(start_); }
  // Reads another block into the window. Returns false at the end of the file.
  bool extend();
  // Extends the window to at least `size` bytes. Returns false if the file ends first.
  bool ensure(std::size_t size);
  // The rest of the current line, including its line ending. A longer line than `max_size` may be
  // cut off, at about that size.
  [[nodiscard]] std::string_view peek_line(std::size_t max_size);
  void consume(std::size_t size);
  void skip_line();
  void skip_rest();
  // Call this while passing over text that cannot be used, with its size so far. It throws if a
  // stream has given so much of that text that it probably has no end.
  void limit_skipping(std::uint64_t size) const;
  // Counts the bytes that YAML anchors and aliases add. Returns false if the outermost file, with
  // all the files in it, is then past the limit on them.
  [[nodiscard]] bool count_aliased(std::uint64_t size);
  // Consumes and returns the next block, without counting its lines. The block is valid until the
  // next `extend`.
  [[nodiscard]] std::string_view take_block();

  // The position of the start of the window.
  [[nodiscard]] LineNumber line() const { return line_; }
  [[nodiscard]] std::size_t column() const { return column_; }
  // The reason that reading stopped before the end of the file. Empty if there was no error.
  [[nodiscard]] const std::string& read_error() const { return read_error_; }

  // The number of archives that this file is nested in.
  [[nodiscard]] std::size_t depth() const { return depth_; }
  // Whether this is an uncompressed file on disk, whose size bounds the work of reading it.
  [[nodiscard]] bool is_plain_file() const { return is_plain_file_; }
  // Whether reading was stopped because the outermost file looks like a decompression bomb.
  [[nodiscard]] bool is_past_limit() const { return counts_->is_past_limit; }

  // A file is past the limit once it has unpacked to more than `unpack_allowance` bytes, and also
  // to more than `max_unpack_ratio` times the bytes that were read from it.
  static constexpr std::uint64_t unpack_allowance = 256U << 20U;
  static constexpr std::uint64_t max_unpack_ratio = 500;
  // The longest repetition in a file that is not plain. A run of one byte is quick to read, and a
  // rotated log can start with many NULs, so such a run may be as long as `unpack_allowance`.
  static constexpr std::uint64_t max_repetition = 2U << 20U;

 private:
  // Shared by the outermost file and all the files that are nested in it.
  struct ByteCounts {
    std::function<void(std::uint64_t)> progress;
    std::uint64_t read = 0;
    std::vector<std::uint64_t> unpacked;  // indexed by nesting depth
    std::uint64_t aliased = 0;
    bool is_stream = false;  // whether the outermost file is a pipe or a device
    bool is_past_limit = false;
  };

  void start(const std::string& error_prefix);
  bool read_text();
  bool read_block(std::string& into);
  void count_unpacked(std::size_t unpacked);
  void gunzip_slice(std::string& into);
  void convert_utf16();

  std::shared_ptr<ByteCounts> counts_;
  std::size_t depth_ = 0;
  BlockSource blocks_;
  ArchiveReader reader_;
  std::unique_ptr<void, int (*)(iconv_t)> from_utf16_{nullptr, iconv_close};
  std::optional<Gunzip> gunzip_;
  std::string gzipped_;  // read, but not yet decompressed
  std::string unconverted_;
  std::string text_;
  std::size_t start_ = 0;
  LineNumber line_ = 1;
  std::size_t column_ = 0;
  bool ended_ = false;
  bool is_plain_file_ = false;
  RepetitionMeter repetition_;
  std::string read_error_;
};

}  // namespace recount::capture
