#pragma once

#include <memory>

#include <rocksdb/env.h>

namespace recount::journal {

// The default file system, guarded against what RocksDB gets wrong when a disk fails. It is for
// one opening of one database.
[[nodiscard]] std::unique_ptr<rocksdb::Env> guarded_environment();

}  // namespace recount::journal
