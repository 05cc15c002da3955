// Fails each system call in turn while RocksDB replaces its manifest, which it does when it opens,
// flushes and compacts. The database must open afterwards, with or without a power loss.

#include <fcntl.h>

#include <gtest/gtest.h>

#include <recount/error.hpp>

#include "journal/base/file.hpp"
#include "journal/rocksdb/rocks_store.hpp"
#include "tests/simulation/disk.hpp"
#include "tests/support/scratch.hpp"

namespace recount::test {
namespace {

using journal::open_rocks_store;
using journal::RocksMode;
using journal::Store;
using journal::Table;

class FaultyDatabase {
 public:
  // Creates a database that has entries both in SST files and in the write-ahead log. Each of the
  // `flushes` adds one more SST file to each of the other tables.
  explicit FaultyDatabase(std::uint64_t flushes) {
    const auto store = open_rocks_store(folder_, RocksMode::create);
    journal::File(scratch_.path(), O_RDONLY).sync();
    put_next(*store);
    for (std::uint64_t key = 1; key <= flushes; ++key) {
      for (const Table table : {Table::packed, Table::catalog, Table::attachments, Table::snapshots,
                                Table::cursors, Table::index, Table::base})
        store->write({.puts = {{table, {key, "value"}}}});
      store->write({.erased = {{Table::index, key - 1, key}}});
      store->finish_writing();
    }
    store->finish_writing();
    store->write({.puts = {{Table::base, {0, "value"}}}});
    put_next(*store);
  }

  // Opens, reads, flushes, compacts and closes the database. Returns whether the fault was reached.
  bool run(Disk::Fault fault, unsigned calls) {
    disk_.seed(calls);
    disk_.schedule_fault(fault, calls);
    try {
      const auto store = open_rocks_store(folder_, RocksMode::write);
      std::ignore = store->floor(Table::index, 1);
      put_next(*store);
      store->reclaim(std::array{Store::Range{.table = Table::commits, .end = synced_ + 1}});
      put_next(*store);
      store->finish_writing();
    } catch (const Error&) {
      if (!disk_.has_failed()) throw;
    }
    const bool has_failed = disk_.has_failed();
    disk_.clear_fault();
    return has_failed;
  }

  void lose_power() { disk_.lose_power(); }

  [[nodiscard]] testing::AssertionResult has_every_synced_entry() const try {
    std::uint64_t found = 0;
    open_rocks_store(folder_, RocksMode::read_only)
        ->scan(Table::commits, 0, [&](std::uint64_t key, std::string_view /*value*/) {
          found += key <= synced_ ? 1 : 0;
          return true;
        });
    return testing::AssertionResult(found == synced_) << found << " of " << synced_ << " entries";
  } catch (const Error& error) {
    return testing::AssertionFailure() << error.what();
  }

 private:
  void put_next(Store& store) {
    store.write({.puts = {{Table::commits, {synced_ + 1, "value"}}}});
    store.sync({});
    ++synced_;
  }

  Scratch scratch_;
  std::string folder_ = scratch_ / "rocksdb";
  Disk disk_{scratch_.path()};
  std::uint64_t synced_ = 0;
};

void fail_each_call(Disk::Fault fault, std::uint64_t flushes = 0) {
  for (unsigned calls = 0;; ++calls) {
    FaultyDatabase database(flushes);
    if (!database.run(fault, calls)) {
      EXPECT_GT(calls, 10U) << "the simulated disk did not see RocksDB's calls";
      return;
    }
    EXPECT_TRUE(database.has_every_synced_entry()) << "after a fault at call " << calls;
    database.lose_power();
    EXPECT_TRUE(database.has_every_synced_entry()) << "after a power loss at call " << calls;
  }
}

TEST(ManifestSwitch, SurvivesOneFailedCall) { fail_each_call(Disk::Fault::one_failure); }
TEST(ManifestSwitch, SurvivesAnOutage) { fail_each_call(Disk::Fault::outage); }
TEST(ManifestSwitch, SurvivesAFullDisk) { fail_each_call(Disk::Fault::full); }

// Given a limit on open files, RocksDB opens only 16 SST files at first. The read would then open
// the files that erase a range. Recovery gives the last table a fourth file, so a compaction would
// move that table's files to the next level, and open them in the middle of replacing the manifest.
TEST(ManifestSwitch, SurvivesRunningOutOfDescriptors) {
  fail_each_call(Disk::Fault::unreadable, 3);
}

}  // namespace
}  // namespace recount::test
