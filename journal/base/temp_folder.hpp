#pragma once

// A temporary folder that cleans up after itself.

#include <filesystem>

namespace recount::journal {

// Creates a new, empty folder under `parent`. The destructor removes the folder and its contents.
class TempFolder {
 public:
  explicit TempFolder(const std::filesystem::path& parent = std::filesystem::temp_directory_path());
  TempFolder(const TempFolder&) = delete;
  TempFolder& operator=(const TempFolder&) = delete;
  ~TempFolder();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace recount::journal
