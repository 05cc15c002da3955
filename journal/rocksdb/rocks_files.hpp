#pragma once

#include <memory>

#include <rocksdb/env.h>

namespace recount::journal {

// The file system for one opening of one database, guarded against what RocksDB gets wrong when a
// disk fails.
//
// RocksDB 7.8 can fail an assertion after an error in writing a table or a log, and Debian's build
// has those on. So it is not told of them. Nothing is written from then on, and the next manifest
// fails, so it cannot come to rely on what was lost.
class RocksFiles {
 public:
  RocksFiles();

  [[nodiscard]] rocksdb::Env* environment() const { return environment_.get(); }
  // To be asked after each call that writes, however well that seemed to go.
  [[nodiscard]] rocksdb::Status first_failure() const;

 private:
  class Guard;

  std::shared_ptr<Guard> guard_;
  std::unique_ptr<rocksdb::Env> environment_;
};

}  // namespace recount::journal
