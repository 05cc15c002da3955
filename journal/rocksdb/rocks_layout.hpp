#pragma once

// How tables and keys appear in RocksDB.

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace recount::journal {

// In the order of Table, which is also that of their ids.
inline constexpr std::array column_families{"default", "catalog", "attachments", "snapshots",
                                            "cursors", "index",   "commits",     "base"};
inline constexpr std::size_t key_size = 8;

inline std::string big_endian(std::uint64_t key) {
  std::string bytes(key_size, '\0');
  for (std::size_t index = key_size; index-- > 0; key >>= 8U) bytes[index] = static_cast<char>(key);
  return bytes;
}

inline std::uint64_t from_big_endian(std::string_view bytes) {
  std::uint64_t key = 0;
  for (const char byte : bytes) key = key << 8U | static_cast<unsigned char>(byte);
  return key;
}

}  // namespace recount::journal
