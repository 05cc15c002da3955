#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include <recount/time.hpp>

#include "engine/capture/io/input.hpp"

namespace recount::capture {

// Whether a tar or zip archive lies ahead. It consumes nothing.
[[nodiscard]] bool looks_like_archive(Input& input);

// The files of an archive, read as they come. It writes none, and skips links.
class Archive {
 public:
  struct Member {
    std::string path;
    std::optional<Time> modified;
  };

  explicit Archive(Input& input);
  Archive(const Archive&) = delete;
  Archive& operator=(const Archive&) = delete;
  ~Archive() = default;

  // Goes on to the next regular file.
  [[nodiscard]] std::optional<Member> next();
  // The text of that file. Throws IoError.
  [[nodiscard]] std::unique_ptr<Input> open();
  // Or else its next bytes, just as they are; none at its end.
  [[nodiscard]] std::string_view read() { return next_block(reader_.get(), read_error_); }
  // Why it ended before its last file, if so.
  [[nodiscard]] const std::string& read_error() const { return read_error_; }

 private:
  Input* input_;
  BlockSource blocks_;
  ArchiveReader reader_;
  std::string read_error_;
};

}  // namespace recount::capture
