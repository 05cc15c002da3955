#pragma once

#include <filesystem>
#include <memory>
#include <optional>

#include <recount/journal/journal.hpp>
#include <recount/journal/store.hpp>

#include "journal/file.hpp"
#include "journal/head_mark.hpp"

namespace recount::journal {

// A journal's folder: the format file, the lock and the head mark, around a RocksDB database.
//
// Opening RocksDB to write deletes a damaged write-ahead log, and with it the evidence. So even a
// writer starts with the database read-only, until every check has passed.
class Folder final : public Store {
 public:
  [[nodiscard]] static bool has_format(const std::filesystem::path& path);

  Folder(std::filesystem::path path, Access access);

  // The head mark, as it was before the database was opened.
  [[nodiscard]] Sequence acknowledged() const { return acknowledged_; }

  [[nodiscard]] std::optional<Entry> floor(Table table, std::uint64_t key) const override;
  void scan(Table table, std::uint64_t key, const Visitor& visit) const override;
  [[nodiscard]] Sequence readable() const override;
  void start_writing() override;
  void write(const Write& changes) override;
  void sync(Sequence head) override;
  void finish_writing() override;

 private:
  void check_format() const;
  void check_vacant() const;
  void lock();
  void create();

  std::filesystem::path path_;
  Access access_;
  bool exists_;
  bool beside_writer_ = false;
  Sequence acknowledged_{};
  std::optional<File> lock_;
  std::unique_ptr<HeadMark> mark_;
  std::unique_ptr<Store> database_;
};

}  // namespace recount::journal
