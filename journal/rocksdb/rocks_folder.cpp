#include "journal/rocksdb/rocks_folder.hpp"

#include <fcntl.h>

#include <algorithm>
#include <charconv>
#include <map>
#include <optional>
#include <string>

#include <fmt/core.h>

#include <recount/error.hpp>

#include "journal/base/file.hpp"

namespace recount::journal {
namespace {

std::optional<RocksFile> parse_file_name(const std::filesystem::path& path) {
  using Type = RocksFile::Type;
  const std::string name = path.filename();
  const std::size_t digits = std::min(name.find_first_of("0123456789"), name.size());
  std::uint64_t number = 0;
  const char* suffix = std::from_chars(&name[digits], &name[name.size()], number).ptr;
  const std::string pattern = name.substr(0, digits) + '#' + suffix;
  if (pattern == "#.log") return RocksFile{Type::log, number, path};
  if (pattern == "#.sst") return RocksFile{Type::table, number, path};
  if (pattern == "MANIFEST-#") return RocksFile{Type::manifest, number, path};
  if (pattern == "OPTIONS-#") return RocksFile{Type::options, number, path};
  return std::nullopt;
}

bool is_empty_log(const RocksFile& file) {
  std::error_code unreadable;
  return file.type == RocksFile::Type::log &&
         std::filesystem::file_size(file.path, unreadable) == 0;
}

}  // namespace

std::vector<RocksFile> list_rocks_files(const std::filesystem::path& folder) {
  std::vector<RocksFile> files;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    if (std::optional<RocksFile> file = parse_file_name(entry->path()))
      files.push_back(std::move(*file));
  }
  if (error) throw IoError(fmt::format("{}: cannot list: {}", folder.string(), error.message()));
  std::ranges::sort(files, {}, &RocksFile::number);
  return files;
}

void delete_rocks_files(const std::filesystem::path& folder, std::span<const RocksFile> files) {
  for (const RocksFile& file : files) {
    std::error_code error;
    std::filesystem::remove(file.path, error);
    if (error)
      throw IoError(fmt::format("{}: cannot delete: {}", file.path.string(), error.message()));
  }
  File(folder, O_RDONLY | O_DIRECTORY).sync();
}

void delete_empty_logs(const std::filesystem::path& folder) {
  std::vector<RocksFile> files = list_rocks_files(folder);
  std::erase_if(files, [](const RocksFile& file) { return !is_empty_log(file); });
  if (!files.empty()) delete_rocks_files(folder, files);
}

// Opening for writing starts a log, and then writes an OPTIONS file. A flush starts a log, and then
// writes a manifest.
bool ends_with_flush(const std::filesystem::path& folder) {
  using Type = RocksFile::Type;
  std::map<Type, RocksFile> newest;
  for (const RocksFile& file : list_rocks_files(folder)) newest[file.type] = file;
  return newest.contains(Type::options) &&
         newest[Type::options].number < newest[Type::log].number &&
         newest[Type::log].number < newest[Type::manifest].number &&
         is_empty_log(newest[Type::log]);
}

}  // namespace recount::journal
