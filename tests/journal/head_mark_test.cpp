// Tests which losses of the head mark a journal survives, and the migration from format 1.
#include <gmock/gmock.h>

#include <recount/upkeep.hpp>

#include "tests/support/frozen_journal.hpp"
#include "tests/support/host.hpp"
#include "tests/support/journals.hpp"
#include "tests/support/logs.hpp"

namespace recount::test {
namespace {

namespace fs = std::filesystem;
using journal::Access;
using journal::Journal;
using testing::HasSubstr;
using testing::ThrowsMessage;

void cut_logs(const std::string& folder, std::uintmax_t percent_kept) {
  for (const fs::path& log : logs_of(folder))
    fs::resize_file(log, used_size(log) * percent_kept / 100);
}

// `killed` is the journal as a killed writer leaves it. An earlier writer had closed the journal.
struct LostHeadMark : testing::Test {
  LostHeadMark() {
    add_entries(*host, 10);
    host.reopen(ledger_rules());
    add_entries(*host, 1000);
    head = host->head();
    fs::copy(host.folder(), killed, fs::copy_options::recursive);
    mark = read_file(killed + "/HEAD");
  }

  void expect_refused() const {
    const auto before = scratch.contents();
    const auto is_refused = ThrowsMessage<DamageError>(HasSubstr("run repair"));
    EXPECT_THAT([&] { Engine(killed, {.rules = ledger_rules()}); }, is_refused);
    EXPECT_THAT([&] { std::ignore = info(killed); }, is_refused);
    EXPECT_THAT([&] { backup(killed, scratch / "copy"); }, is_refused);
    EXPECT_THAT([&] { prune(killed, {.through = head}); }, is_refused);
    EXPECT_EQ(Journal::read_acknowledged_head(killed), std::nullopt);
    EXPECT_TRUE(scratch.contents() == before);
  }

  static constexpr std::size_t page = 4096;
  Host host{ledger_rules()};
  Scratch scratch;
  std::string killed = scratch / "killed";
  std::string mark;
  Sequence head{};
};

TEST_F(LostHeadMark, IsRefusedIfTheJournalWasNotClosed) {
  for (const std::string& damaged :
       {std::string(), std::string(mark.size(), 'x'), mark.substr(0, page / 2)}) {
    write_file(killed + "/HEAD", damaged);
    expect_refused();
  }
  fs::remove(killed + "/HEAD");
  expect_refused();
}

TEST_F(LostHeadMark, VerifyAndRepairSayThatTheEndIsUnknown) {
  fs::remove(killed + "/HEAD");
  cut_logs(killed, 50);
  const Verification checked = verify(killed, ledger_rules());
  EXPECT_TRUE(checked.is_end_unknown);
  ASSERT_EQ(checked.faults.size(), 1);
  EXPECT_THAT(checked.faults[0].message, HasSubstr("its end is unknown"));
  EXPECT_LT(checked.head, head);

  const Repair saved = repair(killed, scratch / "saved");
  EXPECT_TRUE(saved.is_end_unknown);
  EXPECT_EQ(saved.head, checked.head);
  EXPECT_EQ(digest_at(scratch / "saved"), checked.digest);
}

TEST_F(LostHeadMark, DoesNotMatterOnceTheJournalIsClosed) {
  host.close();
  fs::remove(host.folder() + "/HEAD");
  EXPECT_TRUE(verify(host.folder()).is_sound());
  EXPECT_TRUE(repair(host.folder(), scratch / "saved").is_whole());
  host.reopen(ledger_rules());
  EXPECT_EQ(host->head(), head);
  EXPECT_EQ(Journal::read_acknowledged_head(host.folder()), head);
}

TEST_F(LostHeadMark, IsRefusedByAReaderWhileTheWriterRuns) {
  fs::remove(host.folder() + "/HEAD");
  EXPECT_THROW(backup(host.folder(), scratch / "copy"), DamageError);
}

TEST_F(LostHeadMark, APowerLossOnlyMakesTheMarkStale) {
  for (const std::string& second_page : {std::string(), std::string(mark.size() - page, 'x')}) {
    write_file(killed + "/HEAD", mark.substr(0, page) + second_page);
    EXPECT_LT(Journal::read_acknowledged_head(killed).value(), head);
    EXPECT_EQ(info(killed).head, head);
  }
}

TEST_F(LostHeadMark, OneBadByteDoesNotMakeTheMarkStale) {
  for (std::size_t at = 0; at < mark.size(); at = at == 32 ? page : at + 1) {
    std::string damaged = mark;
    damaged[at] ^= 1;
    write_file(killed + "/HEAD", damaged);
    EXPECT_EQ(Journal::read_acknowledged_head(killed), head) << at;
  }
}

TEST(FormatOne, OnlyAWriterThatStartsWritingMigratesIt) {
  const Scratch scratch;
  const Scratch copies;
  const std::string folder = unpack_format_1(scratch, "host-unclosed");
  const auto before = scratch.contents();
  EXPECT_EQ(info(folder).format, 1);
  const std::string digest = backup(folder, copies / "backup").digest;
  EXPECT_TRUE(repair(folder, copies / "saved").is_whole());
  EXPECT_THROW(Engine(folder, {.rules = ledger_rules()}), VersionError);
  EXPECT_TRUE(scratch.contents() == before);
  EXPECT_EQ(info(copies / "backup").format, 2);
  EXPECT_EQ(info(copies / "saved").format, 2);

  write_file(folder + "/FORMAT.next", "left by an interrupted migration");
  Journal::open(folder, Access::write)->start_writing();
  EXPECT_EQ(read_file(folder + "/FORMAT"), "recount journal 2\n");
  EXPECT_EQ(info(folder).format, 2);
  EXPECT_EQ(verify(folder).digest, digest);
}

TEST(FormatOne, OpensWithoutItsHeadMarkIfItWasClosed) {
  for (const char* name : {"host", "host-pruned", "imported", "recording"}) {
    SCOPED_TRACE(name);
    const Scratch scratch;
    const std::string folder = unpack_format_1(scratch, name);
    const Sequence head = info(folder).head;
    fs::remove(folder + "/HEAD");
    EXPECT_EQ(info(folder).head, head);
    EXPECT_FALSE(repair(folder, scratch / "saved").is_end_unknown);
    Journal::open(folder, Access::write)->start_writing();
    EXPECT_EQ(Journal::read_acknowledged_head(folder), head);
  }
}

TEST(FormatOne, IsRefusedWithoutItsHeadMarkIfItWasNotClosed) {
  for (const std::uintmax_t percent_kept : {100U, 50U, 0U}) {
    const Scratch scratch;
    const std::string folder = unpack_format_1(scratch, "host-unclosed");
    fs::remove(folder + "/HEAD");
    cut_logs(folder, percent_kept);
    EXPECT_THAT([&] { std::ignore = info(folder); },
                ThrowsMessage<DamageError>(HasSubstr("its end is unknown")));
  }
}

}  // namespace
}  // namespace recount::test
