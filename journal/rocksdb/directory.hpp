#pragma once

// The Store of a journal on disk. It manages the files in the journal's folder, and forwards reads
// and writes to RocksDB.

#include <filesystem>
#include <memory>
#include <optional>

#include "journal/base/file.hpp"
#include "journal/base/store.hpp"
#include "journal/rocksdb/head_mark.hpp"

namespace recount::journal {

// A journal's folder, which holds the FORMAT file, the writer's lock, the head mark and a RocksDB
// database. A Directory that is open for writing holds the lock until it is destroyed.
//
// Opening RocksDB for writing deletes a damaged write-ahead log, and with it the evidence of the
// damage. So even a writer first opens the database read-only, and reopens it in `start_writing`,
// after every check has passed.
class Directory final : public Store {
 public:
  // Whether the folder appears to be a journal, even a damaged journal or one of another format.
  [[nodiscard]] static bool has_format(const std::filesystem::path& path);
  // Whether a writer has begun to create a journal in the folder, and has not finished.
  [[nodiscard]] static bool is_being_created(const std::filesystem::path& path);

  [[nodiscard]] static bool has_writer(const std::filesystem::path& path);
  // Returns the path of the RocksDB database, for `repair` to read. Throws NotAJournal if there is
  // no database, JournalInUse if a writer has the journal open, and VersionError if the format is
  // newer than this build.
  [[nodiscard]] static std::filesystem::path database_to_salvage(const std::filesystem::path& path);
  // Whether the folder shows how much was acknowledged, so that a loss of the latest records would
  // be noticed. `stored` is how far the database reaches.
  [[nodiscard]] static bool is_end_known(const std::filesystem::path& path, DurablePosition stored);

  // The identity of the shared journal whose cache the folder is, if it is a cache.
  [[nodiscard]] static std::optional<std::string> cached_identity(
      const std::filesystem::path& path);
  // The caller must have the journal open for writing.
  static void mark_as_cache(const std::filesystem::path& path, std::string_view identity);
  // Empties a cache, or makes a new or empty folder the cache of that journal. Throws JournalInUse
  // if the folder has a writer.
  static void clear_cache(const std::filesystem::path& path, std::string_view identity);

  Directory(std::filesystem::path path, Access access);

  // The head mark, as it was read just before the database was opened.
  [[nodiscard]] HeadMark::Reading acknowledged() const { return acknowledged_; }

  [[nodiscard]] std::optional<Entry> floor(Table table, std::uint64_t key) const override;
  void scan(Table table, std::uint64_t key, const Visitor& visit) const override;
  [[nodiscard]] std::uint64_t size_of(const Range& range) const override;
  [[nodiscard]] Sequence last_readable() const override;
  [[nodiscard]] std::uint64_t format() const override { return format_; }
  void start_writing() override;
  void start_writing_with(const Write& first) override;
  void write(const Write& changes) override;
  void sync(DurablePosition position) override;
  void reclaim(std::span<const Range> erased) override;
  void finish_writing() override;
  void publish() override;

 private:
  void check_can_create() const;
  [[nodiscard]] std::filesystem::path temporary_format_path() const;
  void create(const Write& first);

  std::filesystem::path path_;
  Access access_;
  bool exists_;
  std::uint64_t format_ = format_version;
  bool has_other_writer_ = false;
  HeadMark::Reading acknowledged_;
  std::optional<File> lock_;
  std::unique_ptr<HeadMark> mark_;
  std::unique_ptr<Store> database_;
};

}  // namespace recount::journal
