#pragma once

// Inspects and deletes the files in a RocksDB database's folder, without opening the database.

#include <cstdint>
#include <filesystem>
#include <span>
#include <vector>

namespace recount::journal {

// A file that RocksDB has numbered. All types share one counter, so a higher number is a later
// file.
struct RocksFile {
  enum class Type : std::uint8_t { log, table, manifest, options };

  Type type{};
  std::uint64_t number = 0;
  std::filesystem::path path;
};

// Returns the numbered files, oldest first. Throws IoError.
[[nodiscard]] std::vector<RocksFile> list_rocks_files(const std::filesystem::path& folder);
// Deletes those of the files that still exist, and syncs the folder. Throws IoError.
void delete_rocks_files(const std::filesystem::path& folder, std::span<const RocksFile> files);

// Deletes the write-ahead logs that are empty. RocksDB starts a log whenever it is opened for
// writing, and keeps every log until it has something to flush. No writer may have it open.
void delete_empty_logs(const std::filesystem::path& folder);

// Whether the files are as a writer leaves them when it closes: the last writer has completed a
// flush, and the log that it started for that flush is empty.
[[nodiscard]] bool ends_with_flush(const std::filesystem::path& folder);

}  // namespace recount::journal
