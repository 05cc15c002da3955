#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include <iconv.h>

#include "engine/capture/gunzip.hpp"

struct archive;

namespace recount::capture {

using LineNumber = std::uint64_t;

// A window on the text of a file, or of standard input for "-", which may be compressed.
class Input {
 public:
  // `progress` is told how much of the file itself has been read. Throws IoError.
  Input(const std::string& path, std::function<void(std::uint64_t bytes)> progress);

  // What has been read and not yet consumed. It is valid until the next `extend`.
  [[nodiscard]] std::string_view window() const { return std::string_view(text_).substr(start_); }
  // Widens the window. Returns false at the end.
  bool extend();
  // Widens it to `size` if it can, and returns whether it could.
  bool ensure(std::size_t size);
  // The rest of this line, with its end, or else about `most` bytes of it.
  [[nodiscard]] std::string_view peek_line(std::size_t most);
  void consume(std::size_t size);
  void skip_line();

  // Of the start of the window.
  [[nodiscard]] LineNumber line() const { return line_; }
  [[nodiscard]] std::size_t column() const { return column_; }
  // Why the text ended before the file did, if so.
  [[nodiscard]] const std::string& fault() const { return fault_; }

 private:
  bool read_block(std::string& into);
  void unpack(std::string_view block, std::string& into);
  void convert();

  std::unique_ptr<archive, int (*)(archive*)> archive_;
  std::unique_ptr<void, int (*)(iconv_t)> from_utf16_{nullptr, iconv_close};
  std::function<void(std::uint64_t)> progress_;
  std::optional<Gunzip> gunzip_;
  std::string unconverted_;
  std::string text_;
  std::size_t start_ = 0;
  LineNumber line_ = 1;
  std::size_t column_ = 0;
  bool ended_ = false;
  std::string fault_;
};

}  // namespace recount::capture
