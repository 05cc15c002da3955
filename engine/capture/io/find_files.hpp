#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace recount::capture {

// A file or a journal to be read.
struct SourceFile {
  std::string path;
  std::string argument;  // the path that the user gave: its own, or a folder above it
  bool is_journal = false;
  bool is_link = false;    // inside a folder, from where it could lead anywhere
  std::uint64_t size = 0;  // 0 if it is unknown
};

// Looks inside folders, and sorts by path, so that the order of `paths` decides nothing.
// Throws IoError for one that is missing.
[[nodiscard]] std::vector<SourceFile> find_sources(const std::vector<std::string>& paths);

}  // namespace recount::capture
