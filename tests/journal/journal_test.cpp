// Tests the Journal class on its own, with arbitrary bytes in place of records.
#include "journal/journal.hpp"

#include <functional>

#include <gmock/gmock.h>

#include <recount/error.hpp>

#include "tests/support/logs.hpp"
#include "tests/support/scratch.hpp"

namespace recount::journal {
namespace {

namespace fs = std::filesystem;
using test::Scratch;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

// A commit with one record for each character of `events`.
Commit commit_of(const std::string& events) { return {.records = events.size(), .events = events}; }

std::vector<std::string> frames_from(const Journal& journal, std::uint64_t from) {
  std::vector<std::string> frames;
  journal.read(Sequence{from}, [&](const Frame& frame) {
    frames.push_back(std::to_string(number(frame.first)) + ':' + std::string(frame.events));
    return true;
  });
  return frames;
}

// A store in which a test can make syncs fail, or corrupt a stored value.
class FaultyStore final : public Store {
 public:
  [[nodiscard]] std::optional<Entry> floor(Table table, std::uint64_t key) const override {
    return inner_->floor(table, key);
  }
  void scan(Table table, std::uint64_t key, const Visitor& visit) const override {
    inner_->scan(table, key, visit);
  }
  [[nodiscard]] std::uint64_t size_of(const Range& range) const override {
    return inner_->size_of(range);
  }
  void write(const Write& changes) override { inner_->write(changes); }
  void sync(DurablePosition /*position*/) override {
    ++syncs;
    if (failing) throw IoError("the disk is full");
  }

  void corrupt(Table table, std::uint64_t key) {
    Entry entry = inner_->floor(table, key).value_or(Entry());
    entry.value.at(2) ^= 1;
    inner_->write({.puts = {{table, entry}}});
  }

  bool failing = false;
  int syncs = 0;

 private:
  std::unique_ptr<Store> inner_ = make_temp_store();
};

struct OnFaultyStore : testing::Test {
  FaultyStore* store = new FaultyStore;
  Journal journal{std::unique_ptr<Store>(store), "j"};
};

TEST(Journal, KeepsFramesCatalogAttachmentsAndSnapshots) {
  const Scratch scratch;
  {
    const auto journal = Journal::open(scratch / "j", Access::write);
    journal->append({.records = 2,
                     .events = "ab",
                     .catalog = {"x", "y"},
                     .attachments = {{Sequence{2}, "bulk"}}});
    journal->put_snapshot({Sequence{2}, "two"});
    EXPECT_EQ(journal->append(commit_of("cde")), Sequence{5});
  }
  const auto journal = Journal::open(scratch / "j", Access::read);
  EXPECT_THAT(frames_from(*journal, 1), ElementsAre("1:ab", "3:cde"));
  EXPECT_THAT(frames_from(*journal, 4), ElementsAre("3:cde"));
  EXPECT_THAT(journal->catalog(), ElementsAre("x", "y"));
  EXPECT_EQ(journal->snapshot(Sequence::last).value_or(Snapshot()).bytes, "two");
  EXPECT_FALSE(journal->snapshot(Sequence{1}));
  std::string attached;
  journal->read_attachments(Sequence{1}, [&](Sequence sequence, std::string_view bytes) {
    attached += std::to_string(number(sequence)) + std::string(bytes);
    return true;
  });
  EXPECT_EQ(attached, "2bulk");
  EXPECT_THROW(journal->append(commit_of("f")), UsageError);
}

// A commit of two records with large attachments, and their index.
Commit indexed_commit(std::uint64_t first) {
  return {.records = 2,
          .events = "ab",
          .attachments = {{Sequence{first}, std::string(300'000, 'x')},
                          {Sequence{first + 1}, std::string(300'000, 'y')}},
          .attachment_indexes = {{Sequence{first}, Sequence{first + 1}, std::to_string(first)}}};
}

std::string indexes_in(const Journal& journal) {
  std::string all;
  journal.read_intact_attachment_indexes([&](const AttachmentIndex& index) {
    all += index.bytes;
    return true;
  });
  return all;
}

TEST_F(OnFaultyStore, ReadsOneAttachmentWithoutTheRestOfItsCommit) {
  journal.append(indexed_commit(1));
  journal.append(commit_of("c"));
  const AttachmentBlock second = journal.attachments_around(Sequence{2});
  ASSERT_EQ(second.attachments.size(), 1U);
  EXPECT_EQ(second.attachments[0].second, std::string(300'000, 'y'));
  EXPECT_THROW(std::ignore = journal.attachments_around(Sequence{3}), DamageError);
}

TEST_F(OnFaultyStore, ADamagedIndexOfAttachmentsIsReportedOrSkipped) {
  journal.append(indexed_commit(1));
  journal.append(indexed_commit(3));
  store->corrupt(Table::snapshots, attachment_index_keys + 3);
  EXPECT_EQ(indexes_in(journal), "1");
  EXPECT_THROW(journal.read_attachment_indexes([](const auto&) { return true; }), DamageError);
}

TEST_F(OnFaultyStore, AnUnfinishedImportTakesOnlyItsOwnIndexesWithIt) {
  journal.append(indexed_commit(1));
  {
    const Journal::Import unfinished(journal);
    journal.append(indexed_commit(3));
  }
  EXPECT_EQ(indexes_in(journal), "1");
  journal.append(commit_of("cde"));
  EXPECT_EQ(indexes_in(journal), "1");
}

TEST_F(OnFaultyStore, APruneErasesTheIndexesOfPrunedRecordsAndACopyKeepsTheOthers) {
  for (const std::uint64_t first : {1U, 3U, 5U}) journal.append(indexed_commit(first));
  journal.pack(std::array{PackedFrame{.records = 6, .events = "ababab"}});
  journal.put_snapshot({Sequence{3}, "state"});
  ASSERT_TRUE(journal.prune({Sequence{3}}, PackedFrame{.records = 3, .events = "bab"}));
  EXPECT_EQ(store->size_of({Table::snapshots, attachment_index_keys, attachment_index_keys + 5}),
            0U);
  Journal copy(make_temp_store(), "copy");
  copy.copy_from(journal);
  EXPECT_EQ(indexes_in(copy), "5");
  copy.filter_attachments([](std::string_view bytes) { return std::string(bytes); });
  EXPECT_EQ(indexes_in(copy), "");
}

TEST(Journal, AllowsOneWriterAndManyReaders) {
  const Scratch scratch;
  const auto writer = Journal::open(scratch / "j", Access::write);
  writer->sync(writer->append(commit_of("ab")));
  writer->append(commit_of("unsynced"));
  EXPECT_THROW(std::ignore = Journal::open(scratch / "j", Access::write), JournalInUse);
  EXPECT_THAT(frames_from(*Journal::open(scratch / "j", Access::read), 1), ElementsAre("1:ab"));
}

// After each of these corruptions, RocksDB itself opens without an error, but with records missing.
TEST(Journal, RefusesToOpenIfAcknowledgedRecordsAreMissing) {
  const std::vector<std::function<void(const fs::path&)>> corruptions{
      [](const fs::path& log) { fs::remove(log); },
      [](const fs::path& log) { fs::resize_file(log, test::used_size(log) / 2); },
      [](const fs::path& log) {
        std::string bytes = test::read_file(log);
        bytes.at(test::used_size(log) / 10) ^= 1;
        test::write_file(log, bytes);
      }};
  for (const auto& corrupt : corruptions) {
    const Scratch live;
    const Scratch crashed;
    const auto writer = Journal::open(live / "j", Access::write);
    for (int frame = 0; frame < 20; ++frame) writer->sync(writer->append(commit_of("ab")));
    fs::copy(live / "j", crashed / "j", fs::copy_options::recursive);
    ASSERT_EQ(Journal::open(crashed / "j", Access::read)->head(), Sequence{40});

    for (const fs::path& log : test::logs_of(crashed / "j")) corrupt(log);
    const auto before = crashed.contents();
    EXPECT_THAT([&] { std::ignore = Journal::open(crashed / "j", Access::write); },
                ThrowsMessage<DamageError>(HasSubstr("but 40 were acknowledged")));
    EXPECT_EQ(crashed.contents(), before);
  }
}

TEST(Journal, OnceClosedNeedsOnlyTheDurableHeadMark) {
  const Scratch scratch;
  Journal::open(scratch / "j", Access::write)->append(commit_of("ab"));
  test::write_file(scratch / "j/HEAD", "garbled");
  EXPECT_EQ(Journal::open(scratch / "j", Access::read)->head(), Sequence{2});
  fs::remove(scratch / "j/HEAD.synced");
  EXPECT_THROW(std::ignore = Journal::open(scratch / "j", Access::read), DamageError);
}

TEST(Journal, OpeningWithoutWritingLeavesNoMoreLogs) {
  const Scratch scratch;
  for (int open = 0; open < 5; ++open) Journal::open(scratch / "j", Access::write)->start_writing();
  int logs = 0;
  for (const auto& file : fs::directory_iterator(scratch / "j/rocksdb"))
    logs += file.path().extension() == ".log" ? 1 : 0;
  EXPECT_EQ(logs, 1);
}

TEST_F(OnFaultyStore, AFailedSyncMakesEveryLaterCallThrowOutcomeUnknown) {
  journal.append(commit_of("a"));
  store->failing = true;
  EXPECT_THAT([&] { journal.sync(Sequence{1}); },
              ThrowsMessage<OutcomeUnknown>(HasSubstr("the disk is full")));
  store->failing = false;
  EXPECT_THROW(journal.append(commit_of("b")), OutcomeUnknown);
  EXPECT_THROW(frames_from(journal, 1), OutcomeUnknown);
}

TEST_F(OnFaultyStore, OneSyncCoversAllEarlierFrames) {
  const Sequence first = journal.append(commit_of("a"));
  const Sequence second = journal.append(commit_of("b"));
  journal.sync(first);
  journal.sync(second);
  EXPECT_EQ(store->syncs, 1);
}

TEST_F(OnFaultyStore, TheErrorNamesADamagedFrame) {
  for (const char* events : {"ab", "cd", "ef"}) journal.append(commit_of(events));
  store->corrupt(Table::commits, 3);
  EXPECT_THAT(
      [&] { frames_from(journal, 1); },
      ThrowsMessage<DamageError>(HasSubstr("j: damaged: the frame at record 3: its checksum")));
}

TEST_F(OnFaultyStore, FallsBackToAnOlderSnapshotIfTheNewestIsDamaged) {
  for (const char* state : {"old", "new"}) {
    journal.append(commit_of("a"));
    journal.put_snapshot({journal.head(), state});
  }
  store->corrupt(Table::snapshots, 2);
  EXPECT_EQ(journal.snapshot(Sequence::last).value_or(Snapshot()).bytes, "old");
}

}  // namespace
}  // namespace recount::journal
