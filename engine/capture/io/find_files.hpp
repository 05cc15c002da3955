#pragma once

// Expands the paths that the user gave into the files and journals to read.

#include <cstdint>
#include <string>
#include <vector>

namespace recount::capture {

// A file or a journal to be read.
struct SourceFile {
  std::string path;
  // The path that the user gave. It is `path` itself, or a folder that contains `path`.
  std::string argument;
  bool is_journal = false;
  // A symbolic link inside a folder. It is not followed, because it could lead anywhere.
  bool is_link = false;
  std::uint64_t size = 0;  // in bytes, or 0 if the size is unknown
};

// Searches folders recursively. The result is sorted by path, so that the order of `paths` cannot
// affect an import. Throws IoError if a path is missing or cannot be listed.
[[nodiscard]] std::vector<SourceFile> find_sources(const std::vector<std::string>& paths);

}  // namespace recount::capture
