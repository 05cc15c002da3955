#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include <recount/time.hpp>

#include "engine/capture/input.hpp"

namespace recount::capture {

// Whether a tar or zip archive lies ahead. It consumes nothing.
[[nodiscard]] bool looks_like_archive(Input& input);

// The files of an archive, read as they come. None is written anywhere, so neither a path nor a
// link in it can reach outside.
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
  // Why it ended before its last file, if so.
  [[nodiscard]] const std::string& fault() const { return fault_; }

 private:
  Input* input_;
  Blocks blocks_;
  ArchiveReader reader_;
  std::string fault_;
};

}  // namespace recount::capture
