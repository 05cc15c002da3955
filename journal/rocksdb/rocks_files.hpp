#pragma once

// A wrapper around RocksDB's file system, which works around RocksDB's mistakes in handling disk
// failures and power loss.

#include <memory>

#include <rocksdb/env.h>

namespace recount::journal {

// The file system for one opening of one database. It must outlive the database.
//
// RocksDB 7.8 can fail an assertion after an error in writing an SST file or a write-ahead log, and
// Debian builds RocksDB with assertions on. So this class hides those errors from RocksDB, and
// remembers the first error. After an error it appends nothing more to any file. The next manifest
// write then fails, so the database never comes to depend on data that was not written.
class RocksFiles {
 public:
  RocksFiles();

  [[nodiscard]] rocksdb::Env* environment() const { return environment_.get(); }
  // Returns the first write error, or OK. Check it after every RocksDB call that writes, even if
  // that call reported success.
  [[nodiscard]] rocksdb::Status first_failure() const;

 private:
  class Guard;

  std::shared_ptr<Guard> guard_;
  std::unique_ptr<rocksdb::Env> environment_;
};

}  // namespace recount::journal
