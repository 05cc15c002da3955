#pragma once

#include <filesystem>
#include <initializer_list>
#include <memory>
#include <string>
#include <vector>

#include <rocksdb/db.h>
#include <rocksdb/table.h>
#include <rocksdb/version.h>
#include <boost/endian/buffers.hpp>

#include <recount/error.hpp>

namespace recount::bench {

using BigEndian = boost::endian::big_uint64_buf_t;

template <class Key>
rocksdb::Slice slice_of(const Key& key) {
  return {reinterpret_cast<const char*>(&key), sizeof key};
}

// An open RocksDB database, set up for speed: it has large blocks, the quickest checksum and no
// compression. Failures are thrown as IoError.
class RocksDatabase {
 public:
  // The first of the column families must be "default".
  RocksDatabase(const std::filesystem::path& folder, std::initializer_list<const char*> families)
      : folder_(folder.string()) {
    rocksdb::Options options;
    options.create_if_missing = options.create_missing_column_families = true;
    options.compression = rocksdb::kNoCompression;
    options.allow_concurrent_memtable_write = false;
    rocksdb::BlockBasedTableOptions table;
    table.checksum = rocksdb::kXXH3;
    table.block_size = 32U << 10U;
    options.table_factory.reset(rocksdb::NewBlockBasedTableFactory(table));
    std::vector<rocksdb::ColumnFamilyDescriptor> descriptors;
    for (const char* name : families) descriptors.emplace_back(name, options);
    std::vector<rocksdb::ColumnFamilyHandle*> handles;
#if ROCKSDB_MAJOR >= 10
    std::unique_ptr<rocksdb::DB> opened;
#else
    rocksdb::DB* opened = nullptr;
#endif
    check(rocksdb::DB::Open(options, folder_, descriptors, &handles, &opened));
    db_ = std::unique_ptr<rocksdb::DB>(std::move(opened));  // NOLINT(performance-move-const-arg)
    for (rocksdb::ColumnFamilyHandle* handle : handles) families_.emplace_back(handle);
  }

  rocksdb::DB* operator->() const { return db_.get(); }
  [[nodiscard]] rocksdb::ColumnFamilyHandle* family(std::size_t position) const {
    return families_[position].get();
  }

  void check(const rocksdb::Status& status) const {
    if (!status.ok()) throw IoError(folder_ + ": " + status.ToString());
  }

  void compact() {
    for (const auto& each : families_) check(db_->CompactRange({}, each.get(), nullptr, nullptr));
  }

  // Calls `visit(cursor)` at each key of the default column family, in order.
  void scan(auto visit) const {
    rocksdb::ReadOptions options;
    options.fill_cache = false;
    const std::unique_ptr<rocksdb::Iterator> cursor(db_->NewIterator(options));
    for (cursor->SeekToFirst(); cursor->Valid(); cursor->Next()) visit(*cursor);
    check(cursor->status());
  }

 private:
  std::string folder_;
  std::unique_ptr<rocksdb::DB> db_;
  std::vector<std::unique_ptr<rocksdb::ColumnFamilyHandle>> families_;
};

}  // namespace recount::bench
