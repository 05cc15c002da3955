#pragma once

// Reads the files of a tar or zip archive as a stream.

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include <recount/time.hpp>

#include "engine/capture/io/input.hpp"

namespace recount::capture {

// Whether the input starts with a tar or zip archive. Consumes nothing.
[[nodiscard]] bool looks_like_archive(Input& input);

// Iterates over the regular files of an archive, in the order in which they are stored. It writes
// nothing to disk, and skips links. The input must outlive the Archive.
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

  // Moves to the next regular file. Returns nothing at the end of the archive, or after an error.
  [[nodiscard]] std::optional<Member> next();
  // Opens the current file as decompressed text. The result is valid until `next`. Throws IoError.
  [[nodiscard]] std::unique_ptr<Input> open();
  // An alternative to `open`: returns the next raw bytes of the current file, or no bytes at its
  // end.
  [[nodiscard]] std::string_view read() { return next_block(reader_.get(), read_error_); }
  // The reason that reading stopped before the end of the archive. Empty if there was no error.
  [[nodiscard]] const std::string& read_error() const { return read_error_; }

 private:
  Input* input_;
  BlockSource blocks_;
  ArchiveReader reader_;
  std::string read_error_;
};

}  // namespace recount::capture
