#pragma once

// The clock and the disk of a simulated replica.

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <recount/error.hpp>
#include <recount/time.hpp>

#include "journal/shared/cache_storage.hpp"
#include "journal/shared/lease.hpp"

namespace recount::test {

// Runs at a percentage of the true time, which a sleep moves on.
class DriftingClock final : public journal::LeaseClock {
 public:
  DriftingClock(Duration& true_time, std::int64_t percent)
      : true_time_(&true_time), percent_(percent) {}

  [[nodiscard]] Duration now() const override { return *true_time_ / 100 * percent_ + skipped_; }
  void sleep(Duration duration, const std::stop_token& /*stop*/) override {
    *true_time_ += duration;
  }
  // Moves only this clock.
  void skip(Duration duration) { skipped_ += duration; }

 private:
  Duration* true_time_;
  std::int64_t percent_;
  Duration skipped_{};
};

// What a cache's disk holds. It outlives the replica's process.
struct CacheDisk {
  std::optional<std::string> identity;
  std::vector<journal::Store::Write> writes;
  std::size_t synced = 0;  // how many of the writes
  // If set, the writes fail after that many more.
  std::optional<std::size_t> room;
};

class CacheOnDisk final : public journal::CacheStorage {
 public:
  explicit CacheOnDisk(CacheDisk& disk) : disk_(&disk) {}

  [[nodiscard]] std::string name() const override { return "the cache"; }
  [[nodiscard]] std::optional<std::string> identity() const override { return disk_->identity; }
  void clear(const std::string& identity) override {
    if (disk_->room == 0U) throw IoError("the disk is full");
    *disk_ = {.identity = identity, .room = disk_->room};
  }
  [[nodiscard]] std::unique_ptr<journal::Journal> open() override {
    return std::make_unique<journal::Journal>(std::make_shared<DiskStore>(*disk_), name());
  }

 private:
  class DiskStore final : public journal::Store {
   public:
    explicit DiskStore(CacheDisk& disk) : disk_(&disk) {
      for (const Write& changes : disk.writes) contents_->write(changes);
    }

    [[nodiscard]] std::optional<Entry> floor(journal::Table table,
                                             std::uint64_t key) const override {
      return contents_->floor(table, key);
    }
    void scan(journal::Table table, std::uint64_t key, const Visitor& visit) const override {
      contents_->scan(table, key, visit);
    }
    [[nodiscard]] std::uint64_t size_of(const Range& range) const override {
      return contents_->size_of(range);
    }
    void write(const Write& changes) override {
      if (disk_->room == 0U) throw IoError("the disk is full");
      if (disk_->room) --*disk_->room;
      disk_->writes.push_back(changes);
      contents_->write(changes);
    }
    void sync(journal::DurablePosition /*position*/) override {
      if (disk_->room != 0U) disk_->synced = disk_->writes.size();
    }

   private:
    CacheDisk* disk_;
    std::unique_ptr<Store> contents_ = journal::make_temp_store();
  };

  CacheDisk* disk_;
};

}  // namespace recount::test
