#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "journal/base/store.hpp"

namespace recount::journal {

// Visits every entry that can still be read from a RocksDB database's files, the oldest file first.
// Some may be unsound, or may have been erased. It needs no manifest, and changes no file. Returns
// what it could not read, in words.
std::vector<std::string> salvage_rocks(const std::filesystem::path& folder,
                                       const std::function<void(Store::Put)>& visit);

}  // namespace recount::journal
