#pragma once

// Maps the journal's tables and keys to RocksDB's column families and keys.

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace recount::journal {

// The column family of each Table, in the order of the enum. A family's position in this list is
// also its RocksDB id, which salvage relies on.
inline constexpr std::array column_families{"default", "catalog", "attachments", "snapshots",
                                            "cursors", "index",   "commits",     "base"};
inline constexpr std::size_t key_size = 8;

// Keys are big-endian, so that RocksDB's bytewise order is also numeric order.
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
