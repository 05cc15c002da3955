#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>

#include <recount/journal/store.hpp>

namespace recount::journal {

enum class RocksMode : std::uint8_t {
  create,
  write,
  read_only,  // of a database at rest; changes no file
  follow,     // of a database that another process is writing; changes no file
};

[[nodiscard]] std::unique_ptr<Store> open_rocks_store(const std::filesystem::path& folder,
                                                      RocksMode mode);

}  // namespace recount::journal
