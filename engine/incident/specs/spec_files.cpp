#include "engine/incident/specs/spec_files.hpp"

#include <cerrno>
#include <filesystem>
#include <fstream>
#include <set>
#include <system_error>

#include <fmt/core.h>

#include <recount/error.hpp>

#include "engine/capture/kube/object.hpp"

namespace recount::incident {
namespace {

namespace fs = std::filesystem;

std::set<fs::path> spec_files_at(const fs::path& path) {
  std::error_code error;
  if (!fs::is_directory(path, error)) return {path};
  std::set<fs::path> files;
  for (const fs::directory_entry& entry : fs::directory_iterator(path, error)) {
    const std::string extension = capture::lower_case(entry.path().extension().string());
    if ((extension == ".yaml" || extension == ".yml") &&
        !entry.path().filename().string().starts_with('.'))
      files.insert(entry.path());
  }
  if (error) throw UsageError(fmt::format("{}: {}", path.string(), error.message()));
  return files;
}

SpecFile read_spec_file(const fs::path& path) {
  constexpr std::streamsize max_size = 1 << 20;
  std::string yaml(max_size + 1, '\0');
  std::ifstream stream(path, std::ios::binary);
  stream.read(yaml.data(), max_size + 1);
  if (stream.gcount() > max_size) {
    throw UsageError(
        fmt::format("{}: a description of kinds cannot be larger than 1 MiB", path.string()));
  }
  if (!stream.eof())
    throw UsageError(fmt::format("{}: {}", path.string(), std::generic_category().message(errno)));
  return {path.string(), yaml.substr(0, static_cast<std::size_t>(stream.gcount()))};
}

}  // namespace

std::vector<SpecFile> read_spec_files(const std::vector<std::string>& paths) {
  std::vector<SpecFile> files;
  std::set<fs::path> seen;
  for (const std::string& path : paths) {
    for (const fs::path& file : spec_files_at(path)) {
      // A pipe has no canonical path.
      std::error_code error;
      const fs::path canonical = fs::canonical(file, error);
      if (seen.insert(error ? file : canonical).second) files.push_back(read_spec_file(file));
    }
  }
  return files;
}

}  // namespace recount::incident
