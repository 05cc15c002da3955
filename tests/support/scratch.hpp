#pragma once

#include <filesystem>
#include <fstream>
#include <iterator>
#include <map>
#include <string>
#include <string_view>

#include "journal/base/temp_folder.hpp"

namespace recount::test {

inline std::string read_file(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

inline void write_file(const std::filesystem::path& path, std::string_view content) {
  std::ofstream(path, std::ios::binary) << content;
}

class Scratch : public journal::TempFolder {
 public:
  [[nodiscard]] std::string operator/(std::string_view name) const { return path() / name; }

  // Returns the file's path.
  [[nodiscard]] std::string write(std::string_view name, std::string_view content) const {
    write_file(path() / name, content);
    return path() / name;
  }

  // Every path in it, with the content of each file, to show that something touched nothing.
  [[nodiscard]] std::map<std::string, std::string> contents() const {
    std::map<std::string, std::string> contents;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(path())) {
      contents[entry.path()] = entry.is_regular_file() ? read_file(entry.path()) : "";
    }
    return contents;
  }
};

}  // namespace recount::test
