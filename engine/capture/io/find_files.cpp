#include "engine/capture/io/find_files.hpp"

#include <algorithm>
#include <filesystem>

#include <fmt/core.h>

#include <recount/error.hpp>

#include "journal/journal.hpp"

namespace recount::capture {
namespace {

namespace fs = std::filesystem;

void add_folder(const std::string& folder, std::vector<SourceFile>& sources) {
  for (fs::recursive_directory_iterator entry(folder); entry != fs::end(entry); ++entry) {
    if (entry->is_symlink()) {
      sources.push_back({.path = entry->path(), .argument = folder, .is_link = true});
    } else if (entry->is_regular_file()) {
      sources.push_back({.path = entry->path(), .argument = folder, .size = entry->file_size()});
    } else if (journal::Journal::exists_at(entry->path())) {
      sources.push_back({.path = entry->path(), .argument = folder, .is_journal = true});
      entry.disable_recursion_pending();
    }
  }
}

}  // namespace

std::vector<SourceFile> find_sources(const std::vector<std::string>& paths) try {
  std::vector<SourceFile> sources;
  for (const std::string& path : paths) {
    if (path != "-" && !fs::exists(path)) throw IoError(path + ": there is no such file or folder");
    if (path == "-" || !fs::is_directory(path)) {
      const bool has_size = path != "-" && fs::is_regular_file(path);
      sources.push_back(
          {.path = path, .argument = path, .size = has_size ? fs::file_size(path) : 0});
    } else if (journal::Journal::exists_at(path) || journal::Journal::is_being_created(path)) {
      sources.push_back({.path = path, .argument = path, .is_journal = true});
    } else {
      add_folder(path, sources);
    }
  }
  std::ranges::stable_sort(sources, {}, &SourceFile::path);
  return sources;
} catch (const fs::filesystem_error& error) {
  throw IoError(fmt::format("{}: {}", error.path1().string(), error.code().message()));
}

}  // namespace recount::capture
