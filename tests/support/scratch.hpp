#pragma once

// Temporary folders and whole-file I/O for tests.

#include <filesystem>
#include <fstream>
#include <iterator>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "journal/base/temp_folder.hpp"

namespace recount::test {

inline std::string read_file(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

inline void write_file(const std::filesystem::path& path, std::string_view content) {
  std::ofstream(path, std::ios::binary) << content;
}

// Searches every file under the folder for the text.
inline std::vector<std::string> files_holding(const std::filesystem::path& folder,
                                              std::string_view text) {
  std::vector<std::string> files;
  for (const auto& file : std::filesystem::recursive_directory_iterator(folder)) {
    if (file.is_regular_file() && read_file(file).find(text) != std::string::npos)
      files.push_back(file.path());
  }
  return files;
}

// A temporary folder, with shortcuts for the files in it.
class Scratch : public journal::TempFolder {
 public:
  [[nodiscard]] std::string operator/(std::string_view name) const { return path() / name; }

  // Writes a file in the folder, and returns the file's path.
  [[nodiscard]] std::string write(std::string_view name, std::string_view content) const {
    write_file(path() / name, content);
    return path() / name;
  }

  // Maps every path under the folder to its contents. Compare two results to show that an operation
  // changed no file.
  [[nodiscard]] std::map<std::string, std::string> contents() const {
    std::map<std::string, std::string> contents;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(path())) {
      contents[entry.path()] = entry.is_regular_file() ? read_file(entry.path()) : "";
    }
    return contents;
  }
};

}  // namespace recount::test
