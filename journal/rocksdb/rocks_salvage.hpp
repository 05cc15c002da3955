#pragma once

// Reads whatever is left of a damaged RocksDB database, without opening the database.

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "journal/base/store.hpp"

namespace recount::journal {

// Visits every entry that can still be read from the database's files: first the SST files and then
// the write-ahead logs, each from oldest to newest. The caller must check the entries, because some
// may be corrupt and some may have been deleted by a later write. It needs no manifest, and changes
// no file. Returns a message for each file that could not be read completely.
std::vector<std::string> salvage_rocks(const std::filesystem::path& folder,
                                       const std::function<void(Store::Put)>& visit);

}  // namespace recount::journal
