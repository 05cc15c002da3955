// The only file that includes RocksDB.
#include "journal/rocks_store.hpp"

#include <array>
#include <cstdarg>
#include <utility>
#include <vector>

#include <fmt/core.h>
#include <rocksdb/db.h>
#include <rocksdb/table.h>
#include <rocksdb/version.h>

#include <recount/error.hpp>

namespace recount::journal {
namespace {

// In the order of Table.
constexpr std::array column_families{"default", "catalog", "attachments", "snapshots",
                                     "cursors", "index",   "commits"};
constexpr std::size_t key_size = 8;

// RocksDB's own logger would write to the folder even for a reader.
class SilentLogger final : public rocksdb::Logger {
 public:
  using rocksdb::Logger::Logv;
  void Logv(const char* /*format*/, va_list /*arguments*/) override {}
};

// Every option that decides what is on disk is spelled out, since the defaults move by release.
rocksdb::Options options_for(RocksMode mode) {
  rocksdb::Options options;
  options.create_if_missing = options.create_missing_column_families = mode == RocksMode::create;
  options.info_log = std::make_shared<SilentLogger>();
  options.stats_dump_period_sec = options.stats_persist_period_sec = 0;
  // The stricter modes refuse the torn tail of an ordinary power loss. The head mark catches the
  // real losses that this one lets through.
  options.wal_recovery_mode = rocksdb::WALRecoveryMode::kPointInTimeRecovery;
  // A reader holds every file open, so that a writer cannot compact one away from under it.
  options.max_open_files = mode == RocksMode::read_only || mode == RocksMode::follow ? -1 : 256;
  options.max_file_opening_threads = 1;
  options.write_buffer_size = 16U << 20U;
  options.max_total_wal_size = 64U << 20U;
  options.compression = rocksdb::kNoCompression;  // frames are dense, and bulk comes compressed
  rocksdb::BlockBasedTableOptions table;
  table.format_version = 5;
  table.checksum = rocksdb::kXXH3;
  table.block_size = 32U << 10U;
  options.table_factory.reset(rocksdb::NewBlockBasedTableFactory(table));
  return options;
}

std::string big_endian(std::uint64_t key) {
  std::string bytes(key_size, '\0');
  for (std::size_t index = key_size; index-- > 0; key >>= 8U) bytes[index] = static_cast<char>(key);
  return bytes;
}

class RocksStore final : public Store {
 public:
  RocksStore(const std::filesystem::path& folder, RocksMode mode) : folder_(folder.string()) {
    const rocksdb::Options options = options_for(mode);
    std::vector<rocksdb::ColumnFamilyDescriptor> families;
    families.reserve(column_families.size());
    for (const char* name : column_families) families.emplace_back(name, options);
    std::vector<rocksdb::ColumnFamilyHandle*> handles;
#if ROCKSDB_MAJOR >= 10
    std::unique_ptr<rocksdb::DB> opened;
#else
    rocksdb::DB* opened = nullptr;
#endif
    using rocksdb::DB;
    if (mode == RocksMode::read_only) {
      check(DB::OpenForReadOnly(options, folder_, families, &handles, &opened));
    } else if (mode == RocksMode::follow) {
      // The second folder is only where a logger would write.
      check(DB::OpenAsSecondary(options, folder_, folder_, families, &handles, &opened));
    } else {
      check(DB::Open(options, folder_, families, &handles, &opened));
    }
    db_ = std::unique_ptr<DB>(std::move(opened));  // NOLINT(performance-move-const-arg)
    for (rocksdb::ColumnFamilyHandle* handle : handles) handles_.emplace_back(handle);
    // Picks up what the writer moved from its log to a table while this was opening.
    if (mode == RocksMode::follow) check(db_->TryCatchUpWithPrimary());
  }

  [[nodiscard]] std::optional<Entry> floor(Table table, std::uint64_t key) const override {
    const auto cursor = cursor_at_floor(table, key);
    if (!cursor->Valid()) return std::nullopt;
    return Entry{.key = key_of(*cursor), .value = cursor->value().ToString()};
  }

  void scan(Table table, std::uint64_t key, const Visitor& visit) const override {
    const auto cursor = cursor_at_floor(table, key);
    if (!cursor->Valid()) cursor->SeekToFirst();
    while (cursor->Valid() && visit(key_of(*cursor), cursor->value().ToStringView())) {
      cursor->Next();
    }
    check(cursor->status());
  }

  void write(const Write& changes) override {
    rocksdb::WriteBatch batch;
    for (const auto& [table, entry] : changes.puts) {
      check(batch.Put(handle(table), big_endian(entry.key), entry.value));
    }
    if (const auto [first, end] = changes.erased_commits; first < end) {
      check(batch.DeleteRange(handle(Table::commits), big_endian(first), big_endian(end)));
    }
    check(db_->Write({}, &batch));
  }

  void sync(Sequence /*head*/) override { check(db_->SyncWAL()); }

  // Empties the write-ahead log, which every later open would have to read.
  void finish_writing() override {
    for (const auto& family : handles_) check(db_->Flush({}, family.get()));
  }

 private:
  [[nodiscard]] rocksdb::ColumnFamilyHandle* handle(Table table) const {
    return handles_.at(static_cast<std::size_t>(table)).get();
  }

  [[nodiscard]] std::unique_ptr<rocksdb::Iterator> cursor_at_floor(Table table,
                                                                   std::uint64_t key) const {
    rocksdb::ReadOptions options;
    options.fill_cache = false;
    std::unique_ptr<rocksdb::Iterator> cursor(db_->NewIterator(options, handle(table)));
    cursor->SeekForPrev(big_endian(key));
    check(cursor->status());
    return cursor;
  }

  [[nodiscard]] std::uint64_t key_of(const rocksdb::Iterator& cursor) const {
    if (cursor.key().size() != key_size) check(rocksdb::Status::Corruption("a foreign key"));
    std::uint64_t key = 0;
    for (const char byte : cursor.key().ToStringView()) {
      key = key << 8U | static_cast<unsigned char>(byte);
    }
    return key;
  }

  void check(const rocksdb::Status& status) const {
    if (status.ok()) return;
    if (status.IsCorruption() || status.IsPathNotFound() || status.IsInvalidArgument()) {
      throw DamageError(fmt::format("{}: damaged: {}", folder_, status.ToString()));
    }
    throw IoError(fmt::format("{}: {}", folder_, status.ToString()));
  }

  std::string folder_;
  std::unique_ptr<rocksdb::DB> db_;
  std::vector<std::unique_ptr<rocksdb::ColumnFamilyHandle>> handles_;  // must go before db_ does
};

}  // namespace

std::unique_ptr<Store> open_rocks_store(const std::filesystem::path& folder, RocksMode mode) {
  return std::make_unique<RocksStore>(folder, mode);
}

}  // namespace recount::journal
