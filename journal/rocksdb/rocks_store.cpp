#include "journal/rocksdb/rocks_store.hpp"

#include <cstdarg>
#include <fstream>
#include <set>
#include <utility>
#include <vector>

#include <fmt/core.h>
#include <rocksdb/db.h>
#include <rocksdb/table.h>
#include <rocksdb/version.h>

#include <recount/error.hpp>

#include "journal/rocksdb/read_tracker.hpp"
#include "journal/rocksdb/rocks_files.hpp"
#include "journal/rocksdb/rocks_folder.hpp"
#include "journal/rocksdb/rocks_layout.hpp"

namespace recount::journal {
namespace {

// Discards RocksDB's log messages. The default logger would write a file into the folder, even for
// a reader.
class SilentLogger final : public rocksdb::Logger {
 public:
  using rocksdb::Logger::Logv;
  void Logv(const char* /*format*/, va_list /*arguments*/) override {}
};

// Every option that affects the files on disk is set explicitly, because the defaults change
// between RocksDB releases.
rocksdb::Options options_for(RocksMode mode) {
  rocksdb::Options options;
  options.create_if_missing = mode == RocksMode::create;
  options.info_log = std::make_shared<SilentLogger>();
  options.stats_dump_period_sec = options.stats_persist_period_sec = 0;
  // The stricter recovery modes refuse a log with a torn tail, which an ordinary power loss leaves
  // behind. This mode also accepts logs that have lost acknowledged writes, but the head mark
  // detects that.
  options.wal_recovery_mode = rocksdb::WALRecoveryMode::kPointInTimeRecovery;
  // Keep every SST file open. A reader can then still read a file that a writer's compaction has
  // deleted. And if an iterator has to open a file and fails, RocksDB 7.8 frees the range deletions
  // of the file before it twice (see Version::AddIteratorsForLevel).
  options.max_open_files = -1;
  // Flush all column families together, so that they are consistent with each other wherever a
  // manifest is truncated.
  options.atomic_flush = true;
  // Start a new manifest for each change. RocksDB refuses a manifest whose tail was corrupted by a
  // power loss, so appending to a manifest is not safe.
  options.max_manifest_file_size = 1;
  [](auto& newer) {  // newer RocksDB releases would raise that size limit automatically
    if constexpr (requires { newer.max_manifest_space_amp_pct; })
      newer.max_manifest_space_amp_pct = 0;
  }(options);
  options.max_file_opening_threads = 1;
  options.db_host_id.clear();  // journals get shared, so leave the host name out of them
  options.write_buffer_size = 16U << 20U;
  options.max_total_wal_size = 64U << 20U;
  // Frames are already compact, and snapshots and attachments are compressed by the journal.
  options.compression = rocksdb::kNoCompression;
  rocksdb::BlockBasedTableOptions table;
  table.format_version = 5;
  table.checksum = rocksdb::kXXH3;
  table.block_size = 32U << 10U;
  options.table_factory.reset(rocksdb::NewBlockBasedTableFactory(table));
  return options;
}

// Returns the name and size of the current manifest, to detect a change. If either cannot be read,
// a placeholder is returned instead of an error.
std::pair<std::string, std::uintmax_t> current_manifest(const std::filesystem::path& folder) {
  std::string name;
  std::ifstream(folder / "CURRENT") >> name;
  std::error_code unreadable;
  return {name, std::filesystem::file_size(folder / name, unreadable)};
}

rocksdb::ReadOptions uncached_reads() {
  rocksdb::ReadOptions options;
  options.fill_cache = false;
  return options;
}

class RocksStore final : public Store {
 public:
  RocksStore(const std::filesystem::path& folder, RocksMode mode) : folder_(folder.string()) {
    rocksdb::Options options = options_for(mode);
    options.env = files_.environment();
    std::vector<rocksdb::ColumnFamilyDescriptor> families;
    families.reserve(column_families.size());
    for (const char* name : column_families) families.emplace_back(name, options);
    // RocksDB rewrites its OPTIONS file for each column family that `Open` creates, but only once
    // for all those that are created together afterwards.
    std::vector<rocksdb::ColumnFamilyDescriptor> to_create;
    if (mode == RocksMode::create) {
      to_create.assign(families.begin() + 1, families.end());
      families.erase(families.begin() + 1, families.end());
    }
    std::vector<rocksdb::ColumnFamilyHandle*> handles;
#if ROCKSDB_MAJOR >= 10
    std::unique_ptr<rocksdb::DB> opened;
#else
    rocksdb::DB* opened = nullptr;
#endif
    using rocksdb::DB;
    const auto manifest = current_manifest(folder);
    if (mode == RocksMode::read_only) {
      check(DB::OpenForReadOnly(options, folder_, families, &handles, &opened));
    } else {
      check(DB::Open(options, folder_, families, &handles, &opened));
    }
    db_ = std::unique_ptr<DB>(std::move(opened));  // NOLINT(performance-move-const-arg)
    for (rocksdb::ColumnFamilyHandle* handle : handles) handles_.emplace_back(handle);
    if (!to_create.empty()) create_families(to_create);
    check(files_.first_failure());
    // A writer deletes a write-ahead log only after it has changed the manifest. So if the manifest
    // is unchanged, this reader has missed no log. RocksDB's own way to follow a writer (a
    // secondary instance) is not used, because it can fail an assertion when the manifest is
    // replaced.
    if (mode == RocksMode::read_only && manifest != current_manifest(folder))
      throw IoError(folder_ +
                    ": a writer changed the database while it was being opened; try again");
  }

  [[nodiscard]] std::optional<Entry> floor(Table table, std::uint64_t key) const override {
    const ReadTracker::Read read(reads_);
    // An iterator reads from every file of the table. A look-up reads only from those that may hold
    // the key, so damage to a later snapshot or index need not hide the base.
    if (table == Table::snapshots) {
      Entry exact{.key = key};
      if (db_->Get(uncached_reads(), handle(table), big_endian(key), &exact.value).ok())
        return exact;
    }
    const auto iterator = iterator_at_floor(table, key);
    if (!iterator->Valid()) return std::nullopt;
    return Entry{.key = key_of(*iterator), .value = iterator->value().ToString()};
  }

  void scan(Table table, std::uint64_t key, const Visitor& visit) const override {
    const ReadTracker::Read read(reads_);
    const auto iterator = iterator_at_floor(table, key);
    if (!iterator->Valid()) iterator->SeekToFirst();
    while (iterator->Valid() && visit(key_of(*iterator), iterator->value().ToStringView())) {
      iterator->Next();
    }
    check(iterator->status());
  }

  [[nodiscard]] std::uint64_t size_of(const Range& range) const override {
    const std::string first = big_endian(range.first);
    const std::string end = big_endian(range.end);
    const rocksdb::Range keys(first, end);
    const ReadTracker::Read read(reads_);
    std::uint64_t size = 0;
    check(db_->GetApproximateSizes({.include_memtables = true}, handle(range.table), &keys, 1,
                                   &size));
    return size;
  }

  void write(const Write& changes) override {
    rocksdb::WriteBatch batch;
    for (const auto& [table, entry] : changes.puts) {
      check(batch.Put(handle(table), big_endian(entry.key), entry.value));
    }
    for (const auto& [table, first, end] : changes.erased) {
      if (first < end) check(batch.DeleteRange(handle(table), big_endian(first), big_endian(end)));
    }
    check_written(db_->Write({}, &batch));
  }

  void sync(DurablePosition /*position*/) override { check_written(db_->SyncWAL()); }

  // Flushing empties the write-ahead log, which every later open would otherwise have to read.
  void finish_writing() override { flush(); }

  void reclaim(std::span<const Range> erased) override {
    flush();
    if (erased.empty()) return;
    rocksdb::CompactRangeOptions options;
    options.bottommost_level_compaction = rocksdb::BottommostLevelCompaction::kForceOptimized;
    for (const auto& [table, first, end] : erased) {
      if (first >= end) continue;
      const std::string first_key = big_endian(first);
      const std::string last_key = big_endian(end - 1);
      const rocksdb::Range bounds(first_key, last_key);
      check_written(db_->CompactRange(options, handle(table), &bounds.start, &bounds.limit));
    }
    // RocksDB deletes an obsolete file once no read uses it, but it ignores a failure to do so, and
    // does not sync the folder.
    const std::vector<RocksFile> obsolete = find_obsolete_files();
    reads_.wait_for_current_reads();
    delete_rocks_files(folder_, obsolete);
  }

 private:
  void create_families(const std::vector<rocksdb::ColumnFamilyDescriptor>& families) {
    std::vector<rocksdb::ColumnFamilyHandle*> handles;
    const rocksdb::Status status = db_->CreateColumnFamilies(families, &handles);
    for (rocksdb::ColumnFamilyHandle* handle : handles) handles_.emplace_back(handle);
    check_written(status);
  }

  // Returns the SST files and write-ahead logs that the database no longer refers to. Background
  // work is paused meanwhile, because a file that is still being written would look obsolete.
  [[nodiscard]] std::vector<RocksFile> find_obsolete_files() const {
    check(db_->PauseBackgroundWork());
    const auto resume = [](rocksdb::DB* paused) { std::ignore = paused->ContinueBackgroundWork(); };
    const std::unique_ptr<rocksdb::DB, decltype(resume)> pause(db_.get(), resume);
    std::vector<rocksdb::LiveFileMetaData> tables;
    db_->GetLiveFilesMetaData(&tables);
    std::set<std::uint64_t> live_tables;
    for (const rocksdb::LiveFileMetaData& table : tables) live_tables.insert(table.file_number);
    std::uint64_t first_live_log = 0;
    db_->GetIntProperty(rocksdb::DB::Properties::kMinLogNumberToKeep, &first_live_log);
    // After a failure, the manifest on disk may refer to other files than the database in memory.
    std::uint64_t background_errors = 0;
    db_->GetIntProperty(rocksdb::DB::Properties::kBackgroundErrors, &background_errors);
    check_written(background_errors == 0
                      ? rocksdb::Status::OK()
                      : rocksdb::Status::IOError("a flush or a compaction has failed"));
    std::vector<RocksFile> files = list_rocks_files(folder_);
    std::erase_if(files, [&](const RocksFile& file) {
      if (file.type == RocksFile::Type::log) return file.number >= first_live_log;
      return file.type != RocksFile::Type::table || live_tables.contains(file.number);
    });
    return files;
  }

  void flush() {
    std::vector<rocksdb::ColumnFamilyHandle*> all;
    all.reserve(handles_.size());
    for (const auto& family : handles_) all.push_back(family.get());
    check_written(db_->Flush({}, all));
  }

  [[nodiscard]] rocksdb::ColumnFamilyHandle* handle(Table table) const {
    return handles_.at(static_cast<std::size_t>(table)).get();
  }

  [[nodiscard]] std::unique_ptr<rocksdb::Iterator> iterator_at_floor(Table table,
                                                                     std::uint64_t key) const {
    std::unique_ptr<rocksdb::Iterator> iterator(db_->NewIterator(uncached_reads(), handle(table)));
    const std::string wanted = big_endian(key);
    // Look for the key itself first. SeekForPrev would also step back over every erased entry
    // before the key, and that can be all the commits that have been packed since the last flush.
    if (table == Table::commits) {
      iterator->Seek(wanted);
      check(iterator->status());
      if (iterator->Valid() && iterator->key() == wanted) return iterator;
    }
    iterator->SeekForPrev(wanted);
    check(iterator->status());
    return iterator;
  }

  [[nodiscard]] std::uint64_t key_of(const rocksdb::Iterator& iterator) const {
    if (iterator.key().size() != key_size)
      check(rocksdb::Status::Corruption("a key has the wrong length"));
    return from_big_endian(iterator.key().ToStringView());
  }

  void check_written(const rocksdb::Status& status) const {
    check(files_.first_failure());
    check(status);
  }

  void check(const rocksdb::Status& status) const {
    if (status.ok()) return;
    if (status.IsCorruption() || status.IsPathNotFound() || status.IsInvalidArgument()) {
      throw DamageError(fmt::format("{}: damaged: {}", folder_, status.ToString()));
    }
    throw IoError(fmt::format("{}: {}", folder_, status.ToString()));
  }

  std::string folder_;
  RocksFiles files_;
  mutable ReadTracker reads_;
  std::unique_ptr<rocksdb::DB> db_;
  // Declared after `db_`, because the handles must be destroyed before the database.
  std::vector<std::unique_ptr<rocksdb::ColumnFamilyHandle>> handles_;
};

}  // namespace

std::unique_ptr<Store> open_rocks_store(const std::filesystem::path& folder, RocksMode mode) {
  return std::make_unique<RocksStore>(folder, mode);
}

}  // namespace recount::journal
