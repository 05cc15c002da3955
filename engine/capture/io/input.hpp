#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <iconv.h>

#include "engine/capture/io/blocks.hpp"
#include "engine/capture/io/gunzip.hpp"

namespace recount::capture {

using LineNumber = std::uint64_t;

// A window on the text of a file, or of standard input for "-", which may be compressed.
class Input {
 public:
  // `progress` is told how much of the file itself has been read. Throws IoError.
  Input(const std::string& path, std::function<void(std::uint64_t bytes)> progress);
  // Of a file within `container`, which must outlive it. Throws IoError.
  Input(const Input& container, BlockSource blocks);
  Input(const Input&) = delete;
  Input& operator=(const Input&) = delete;
  ~Input() = default;

  // What has been read and not yet consumed. It is valid until the next `extend`.
  [[nodiscard]] std::string_view window() const { return std::string_view(text_).substr(start_); }
  // Widens the window. Returns false at the end.
  bool extend();
  // Widens it to `size` if it can, and returns whether it could.
  bool ensure(std::size_t size);
  // The rest of this line, with its end, or else about `max_size` bytes of it.
  [[nodiscard]] std::string_view peek_line(std::size_t max_size);
  void consume(std::size_t size);
  void skip_line();
  void skip_rest();
  // Consumes the next bytes, and counts no lines. They are valid until the next `extend`.
  [[nodiscard]] std::string_view take_block();

  // Of the start of the window.
  [[nodiscard]] LineNumber line() const { return line_; }
  [[nodiscard]] std::size_t column() const { return column_; }
  // Why the text ended before the file did, if so.
  [[nodiscard]] const std::string& read_error() const { return read_error_; }

  // How many containers it is in.
  [[nodiscard]] std::size_t depth() const { return depth_; }
  // Whether reading was stopped, since the outermost file unpacks to more than a real one would.
  [[nodiscard]] bool is_past_limit() const { return counts_->is_past_limit; }

  static constexpr std::uint64_t unpack_allowance = 256U << 20U;
  static constexpr std::uint64_t max_unpack_ratio = 500;

 private:
  // One for a file and all that is in it.
  struct ByteCounts {
    std::function<void(std::uint64_t)> progress;
    std::uint64_t read = 0;
    std::vector<std::uint64_t> unpacked;  // at each depth
    bool is_past_limit = false;
  };

  void start(const std::string& error_prefix);
  bool read_block(std::string& into);
  void count_unpacked(std::size_t unpacked);
  void unpack(std::string_view block, std::string& into);
  void convert_utf16();

  std::shared_ptr<ByteCounts> counts_;
  std::size_t depth_ = 0;
  BlockSource blocks_;
  ArchiveReader reader_;
  std::unique_ptr<void, int (*)(iconv_t)> from_utf16_{nullptr, iconv_close};
  std::optional<Gunzip> gunzip_;
  std::string unconverted_;
  std::string text_;
  std::size_t start_ = 0;
  LineNumber line_ = 1;
  std::size_t column_ = 0;
  bool ended_ = false;
  std::string read_error_;
};

}  // namespace recount::capture
