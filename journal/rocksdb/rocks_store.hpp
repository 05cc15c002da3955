#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>

#include "journal/base/store.hpp"

namespace recount::journal {

enum class RocksMode : std::uint8_t {
  create,
  write,
  read_only,  // changes no file. Beside a writer it may throw IoError, and is worth trying again.
};

[[nodiscard]] std::unique_ptr<Store> open_rocks_store(const std::filesystem::path& folder,
                                                      RocksMode mode);

}  // namespace recount::journal
