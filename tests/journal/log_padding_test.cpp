// Tests that the padding of a write-ahead log loses no record, and hides no loss.
#include <gmock/gmock.h>

#include <recount/upkeep.hpp>

#include "tests/support/host.hpp"
#include "tests/support/journals.hpp"
#include "tests/support/logs.hpp"

namespace recount::test {
namespace {

namespace fs = std::filesystem;
using journal::Access;
using journal::Journal;

struct PaddedLog : testing::Test {
  PaddedLog() {
    for (int commit = 0; commit < 5; ++commit) writer->sync(append(10));
    log = logs_of(scratch / "live").at(0);
  }

  Sequence append(std::size_t bytes) const {
    return writer->append({.records = 1, .events = std::string(bytes, 'x')});
  }

  Scratch scratch;
  std::unique_ptr<Journal> writer = Journal::open(scratch / "live", Access::write);
  fs::path log;
};

TEST_F(PaddedLog, DoesNotGrowWithEachSync) {
  const std::uintmax_t size = fs::file_size(log);
  for (int commit = 0; commit < 5; ++commit) writer->sync(append(10));
  EXPECT_EQ(fs::file_size(log), size);
  EXPECT_EQ(Journal::open(scratch / "live", Access::read)->head(), Sequence{10});
}

TEST_F(PaddedLog, KeepsACommitThatIsLargerThanThePadding) {
  for (const std::size_t bytes : {100'000U, 10U, 10U, 10U, 10U}) writer->sync(append(bytes));
  EXPECT_GT(fs::file_size(log), used_size(log));
  EXPECT_EQ(Journal::open(scratch / "live", Access::read)->head(), Sequence{10});
}

TEST_F(PaddedLog, LosesItsPaddingWhenTheNextLogStarts) {
  const std::size_t used = used_size(log);
  ASSERT_GT(fs::file_size(log), used);
  fs::create_hard_link(log, scratch / "kept");
  writer->close();
  EXPECT_EQ(fs::file_size(scratch / "kept"), used);
}

// The worst case is a commit that begins one of the log's blocks, because RocksDB can read that
// commit without anything that comes before it.
TEST_F(PaddedLog, KeepsNoCommitAfterOneThatAPowerLossTook) {
  constexpr std::size_t block = 32U << 10U;
  const std::string synced = read_file(log);
  const std::size_t before = used_size(log);
  append(10'000);
  const std::size_t overhead = used_size(log) - before - 10'000;
  append(10'000);
  append(block - used_size(log) - overhead);
  ASSERT_EQ(used_size(log), block);
  append(10);

  fs::copy(scratch / "live", scratch / "crashed", fs::copy_options::recursive);
  ASSERT_EQ(Journal::open(scratch / "crashed", Access::read)->head(), Sequence{9});
  write_file(logs_of(scratch / "crashed").at(0),
             synced.substr(0, block) + read_file(log).substr(block));
  EXPECT_EQ(Journal::open(scratch / "crashed", Access::read)->head(), Sequence{5});
}

TEST(PaddedLogOfAKilledHost, IsNotTakenForDamage) {
  Host host{ledger_rules()};
  add_entries(*host, 500);
  const Scratch scratch;
  fs::copy(host.folder(), scratch / "killed", fs::copy_options::recursive);
  const fs::path log = logs_of(scratch / "killed").at(0);
  ASSERT_GT(fs::file_size(log), used_size(log));

  EXPECT_TRUE(verify(scratch / "killed", ledger_rules()).is_sound());
  const Repair saved = repair(scratch / "killed", scratch / "saved");
  EXPECT_TRUE(saved.is_whole());
  EXPECT_THAT(saved.remarks, testing::IsEmpty());
  Engine reopened(scratch / "killed", {.rules = ledger_rules(), .clock = [] { return start; }});
  EXPECT_EQ(reopened.digest(), host->digest());
}

}  // namespace
}  // namespace recount::test
