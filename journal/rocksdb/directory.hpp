#pragma once

#include <filesystem>
#include <memory>
#include <optional>

#include "journal/base/file.hpp"
#include "journal/base/store.hpp"
#include "journal/rocksdb/head_mark.hpp"

namespace recount::journal {

// A journal's folder: the format file, the lock and the head mark, around a RocksDB database.
//
// Opening RocksDB to write deletes a damaged write-ahead log, and with it the evidence. So even a
// writer starts with the database read-only, until every check has passed.
class Directory final : public Store {
 public:
  [[nodiscard]] static bool has_format(const std::filesystem::path& path);

  [[nodiscard]] static bool has_writer(const std::filesystem::path& path);
  // Checks that it may once have been a journal of this format, and that nobody is writing it.
  [[nodiscard]] static std::filesystem::path database_to_salvage(const std::filesystem::path& path);

  Directory(std::filesystem::path path, Access access);

  // The head mark, as it was before the database was opened.
  [[nodiscard]] DurablePosition acknowledged() const { return acknowledged_; }

  [[nodiscard]] std::optional<Entry> floor(Table table, std::uint64_t key) const override;
  void scan(Table table, std::uint64_t key, const Visitor& visit) const override;
  [[nodiscard]] std::uint64_t size_of(const Range& range) const override;
  [[nodiscard]] Sequence last_readable() const override;
  void start_writing() override;
  void write(const Write& changes) override;
  void sync(DurablePosition position) override;
  void reclaim(std::span<const Range> erased) override;
  void finish_writing() override;
  void publish() override;

 private:
  void check_can_create() const;
  [[nodiscard]] std::filesystem::path temporary_format_path() const;
  void lock();
  void create();

  std::filesystem::path path_;
  Access access_;
  bool exists_;
  bool has_other_writer_ = false;
  DurablePosition acknowledged_;
  std::optional<File> lock_;
  std::unique_ptr<HeadMark> mark_;
  std::unique_ptr<Store> database_;
};

}  // namespace recount::journal
