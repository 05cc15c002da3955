#pragma once

// Helpers for tests that damage a write-ahead log.

#include <filesystem>
#include <vector>

#include "tests/support/scratch.hpp"

namespace recount::test {

inline std::vector<std::filesystem::path> logs_of(const std::filesystem::path& journal) {
  std::vector<std::filesystem::path> logs;
  for (const auto& file : std::filesystem::directory_iterator(journal / "rocksdb")) {
    if (file.path().extension() == ".log" && file.file_size() > 0) logs.push_back(file);
  }
  return logs;
}

// The size of a log without its padding.
inline std::size_t used_size(const std::filesystem::path& log) {
  return read_file(log).find_last_not_of('\xff') + 1;
}

}  // namespace recount::test
