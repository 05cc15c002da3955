#pragma once

// Searches for a text also where it is compressed, without relying on the journal's format.

#include <filesystem>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include <zstd.h>

#include "journal/rocksdb/rocks_store.hpp"
#include "tests/support/memory_database.hpp"
#include "tests/support/scratch.hpp"

namespace recount::test {

// Looks in the bytes, and in each zstd frame that they contain, at any depth.
inline bool holds_even_compressed(std::string_view bytes, std::string_view text) {
  constexpr std::string_view magic = "\x28\xB5\x2F\xFD";
  for (std::vector<std::string> ahead{std::string(bytes)}; !ahead.empty();) {
    const std::string next = std::move(ahead.back());
    ahead.pop_back();
    if (next.find(text) != std::string::npos) return true;
    for (auto at = next.find(magic); at != std::string::npos; at = next.find(magic, at + 1)) {
      const std::size_t size = ZSTD_findFrameCompressedSize(&next[at], next.size() - at);
      const auto length = ZSTD_getFrameContentSize(&next[at], next.size() - at);
      if (ZSTD_isError(size) != 0 || length >= ZSTD_CONTENTSIZE_ERROR) continue;
      std::string& plain = ahead.emplace_back(length, '\0');
      ZSTD_decompress(plain.data(), plain.size(), &next[at], size);
    }
  }
  return false;
}

inline std::set<std::string> files_holding_even_compressed(const std::filesystem::path& folder,
                                                           std::string_view text) {
  std::set<std::string> files;
  for (const auto& file : std::filesystem::recursive_directory_iterator(folder)) {
    if (file.is_regular_file() && holds_even_compressed(read_file(file), text))
      files.insert(file.path());
  }
  return files;
}

// The names of a journal's tables and files that hold the text. The files also have old values.
inline std::set<std::string> places_holding(const std::filesystem::path& folder,
                                            std::string_view text) {
  std::set<std::string> places = files_holding_even_compressed(folder, text);
  const auto store = journal::open_rocks_store(folder / "rocksdb", journal::RocksMode::read_only);
  for (std::uint8_t table = 0; const char* name : names(journal::Table())) {
    store->scan(journal::Table{table++}, 0, [&](std::uint64_t /*key*/, std::string_view value) {
      if (holds_even_compressed(value, text)) places.insert(name);
      return true;
    });
  }
  return places;
}

inline bool database_holds(const MemoryDatabase& database, std::string_view text) {
  std::string bytes;
  for (const MemoryDatabase::Logs logs = database.backup(); const auto& [name, log] : logs) {
    for (const auto& [position, entry] : log.entries) bytes += entry.body;
    for (const auto& [id, part] : log.parts) bytes += part.second;
  }
  return holds_even_compressed(bytes, text);
}

}  // namespace recount::test
