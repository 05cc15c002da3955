#pragma once

// The Store implementation on RocksDB, with one column family for each table.

#include <cstdint>
#include <filesystem>
#include <memory>

#include "journal/base/store.hpp"

namespace recount::journal {

enum class RocksMode : std::uint8_t {
  create,
  write,
  // Changes no file. If a writer has the database open, opening in this mode may throw IoError, and
  // the caller should try again.
  read_only,
};

[[nodiscard]] std::unique_ptr<Store> open_rocks_store(const std::filesystem::path& folder,
                                                      RocksMode mode);

}  // namespace recount::journal
