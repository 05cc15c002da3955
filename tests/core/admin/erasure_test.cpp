// Checks that no file of a journal holds the bytes that a prune has dropped.
#include <future>

#include <gmock/gmock.h>

#include <recount/upkeep.hpp>

#include "engine/core/storage/retention.hpp"
#include "journal/base/values.hpp"
#include "journal/rocksdb/rocks_store.hpp"
#include "tests/support/frozen_journal.hpp"
#include "tests/support/host.hpp"
#include "tests/support/journals.hpp"
#include "tests/support/program.hpp"

namespace recount::test {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using journal::Access;
using journal::Journal;
using testing::IsEmpty;
using testing::Not;

constexpr const char* secret = "SECRET-OF-A-TENANT";

// Leaves the secret in a name, an event, a transition and a snapshot. Returns the removal's record.
Sequence add_and_remove_tenant(Engine& engine) {
  const auto volume = engine.create<Volume>("", secret, Requested{secret});
  volume.send(PassFailed{secret}).check();
  engine.snapshot();
  return volume.remove().sequence;
}

struct RecordsAround {
  std::int64_t before = 0;
  std::int64_t after = 0;
};

class Erasure : public testing::TestWithParam<RecordsAround> {};

TEST_P(Erasure, LeavesNoDroppedByteAndKeepsEverythingElse) {
  const auto [before, after] = GetParam();
  Host host(ledger_rules());
  add_entries(*host, before);
  const Sequence removal = add_and_remove_tenant(*host);
  add_entries(*host, after);
  const std::string digest = host->digest();
  host.close();
  ASSERT_THAT(files_holding(host.folder(), secret), Not(IsEmpty()));

  const Pruning planned =
      prune(host.folder(), {.through = removal, .is_dry_run = true, .rules = ledger_rules()});
  const Pruning done = prune(host.folder(), {.through = removal, .rules = ledger_rules()});
  EXPECT_THAT(files_holding(host.folder(), secret), IsEmpty());
  EXPECT_EQ(done.base, removal);
  EXPECT_EQ(done.held_by, "");
  EXPECT_EQ(std::tie(planned.base, planned.bytes, planned.base_time, planned.held_by),
            std::tie(done.base, done.bytes, done.base_time, done.held_by));

  const Verification checked = verify(host.folder(), ledger_rules());
  EXPECT_TRUE(checked.is_sound());
  EXPECT_EQ(checked.digest, digest);
  EXPECT_EQ(checked.snapshots, after > 0 ? 2 : 1);
  EXPECT_EQ(backup(host.folder(), host.scratch / "backup", ledger_rules()).digest, digest);
  EXPECT_TRUE(repair(host.folder(), host.scratch / "saved").is_whole());
  EXPECT_EQ(digest_at(host.scratch / "saved"), digest);
  EXPECT_EQ(info(host.folder()).head, removal + static_cast<std::uint64_t>(after));

  host.reopen(ledger_rules());
  EXPECT_EQ(host->digest(), digest);
  EXPECT_THAT(host->ensure<Ledger>("", "l").history(), testing::SizeIs(after));
  Subscription subscription = host->subscribe("mirror", removal);
  add_entries(*host, 5000);
  EXPECT_EQ(subscription.next().value().as<Entered>().value().number, before + 1);
  EXPECT_TRUE(verify(host.folder(), ledger_rules()).is_sound());
}

INSTANTIATE_TEST_SUITE_P(Prune, Erasure,
                         testing::Values(RecordsAround{3, 0}, RecordsAround{3, 3},
                                         RecordsAround{3, 9000}, RecordsAround{5000, 0},
                                         RecordsAround{5000, 3}, RecordsAround{5000, 5000}),
                         [](const auto& given) {
                           return std::to_string(given.param.before) + "Before" +
                                  std::to_string(given.param.after) + "After";
                         });

TEST(ErasingPrune, SplitsACommit) {
  Host host(ledger_rules());
  Sequence removal{};
  host->batch([&] {
    removal = host->create<Volume>("", secret).remove().sequence;
    host->create<Volume>("", "kept");
  });
  host.close();
  EXPECT_EQ(prune(host.folder(), {.through = removal, .rules = ledger_rules()}).base, removal);
  EXPECT_THAT(files_holding(host.folder(), secret), IsEmpty());
  EXPECT_TRUE(verify(host.folder(), ledger_rules()).is_sound());
  EXPECT_EQ(prune(host.folder(), {.through = Sequence::last, .rules = ledger_rules()}).held_by, "");
}

TEST(ErasingPrune, SplitsTheAttachmentsOfACommit) {
  const Scratch scratch;
  const auto journal = Journal::open(scratch / "j", Access::write);
  journal->sync(journal->append(
      {.records = 2, .events = "ab", .attachments = {{Sequence{1}, secret}, {Sequence{2}, "b"}}}));
  journal->pack(std::array{journal::PackedFrame{.records = 2, .events = "ab"}});
  journal->put_snapshot({Sequence{1}, "state"});
  // So few bytes do not compress.
  ASSERT_THAT(files_holding(scratch / "j", secret), Not(IsEmpty()));
  EXPECT_THROW(journal->prune({Sequence{1}}), UsageError);
  EXPECT_TRUE(journal->prune({Sequence{1}}, journal::PackedFrame{.records = 1, .events = "b"}));
  EXPECT_THAT(files_holding(scratch / "j", secret), IsEmpty());
  std::string kept;
  journal->read_attachments(Sequence::none, [&](Sequence sequence, std::string_view bytes) {
    kept += std::to_string(number(sequence)) + std::string(bytes);
    return true;
  });
  EXPECT_EQ(kept, "2b");
}

TEST(ErasingPrune, WaitsForAReadThatKeepsOldFiles) {
  Host host(ledger_rules());
  const Sequence removal = add_and_remove_tenant(*host);
  host->snapshot();
  host.close();
  const auto journal = Journal::open(host.folder(), Access::write);
  journal->start_writing();
  std::future<std::vector<std::string>> files_left;
  journal->read(Sequence::none, [&](const journal::Frame& /*frame*/) {
    files_left = std::async(std::launch::async, [&] {
      core::prune_to(*journal, removal);
      return files_holding(host.folder(), secret);
    });
    EXPECT_TRUE(eventually([&] { return journal->base() == removal; }));
    EXPECT_EQ(files_left.wait_for(300ms), std::future_status::timeout);
    return false;
  });
  EXPECT_THAT(files_left.get(), IsEmpty());
}

// Sets the base and erases nothing, which is the most that a crash can leave undone.
void interrupt_prune(const std::string& folder, Sequence base) {
  std::string body;
  journal::put_varint(body, number(base));
  body += encode(Stamp{start, Timing::measured});
  const auto store = journal::open_rocks_store(folder + "/rocksdb", journal::RocksMode::write);
  store->write({.puts = {journal::make_put(journal::Table::base, 0, body)}});
  store->sync({});
}

TEST(ErasingPrune, IsCompletedByTheSamePruneOrByARetention) {
  for (const bool by_retention : {false, true}) {
    Host host(ledger_rules());
    const Sequence removal = add_and_remove_tenant(*host);
    host->snapshot();
    add_entries(*host, 5000);
    host.close();
    interrupt_prune(host.folder(), removal);
    ASSERT_THAT(files_holding(host.folder(), secret), Not(IsEmpty()));
    if (by_retention) {
      Engine engine(
          host.folder(),
          {.rules = ledger_rules(), .clock = [] { return start; }, .retention = {.age = 24h}});
      add_entries(engine, 1);
      engine.snapshot();
    } else {
      EXPECT_EQ(prune(host.folder(), {.through = removal}).old_base, removal);
    }
    EXPECT_THAT(files_holding(host.folder(), secret), IsEmpty());
    EXPECT_TRUE(verify(host.folder(), ledger_rules()).is_sound());
  }
}

TEST(ErasingPrune, DropsWhatAPruneInFormatOneKept) {
  for (const char* name : {"host-pruned", "recording"}) {
    const Scratch scratch;
    const std::string folder = unpack_format_1(scratch, name);
    const Verification before = verify(folder);
    prune(folder, {.through = before.base});
    const Verification after = verify(folder);
    EXPECT_TRUE(after.is_sound());
    EXPECT_EQ(after.digest, before.digest);
    Journal::open(folder, Access::read)->read(Sequence::none, [&](const journal::Frame& frame) {
      EXPECT_EQ(frame.first, before.base + 1);
      return false;
    });
  }
}

TEST(ErasingPrune, ARetentionPrunesAQuietJournal) {
  const Scratch scratch;
  Time now = start;
  Engine engine(scratch / "j",
                {.rules = ledger_rules(), .clock = [&] { return now; }, .retention = {.age = 24h}});
  const Sequence removal = engine.create<Volume>("", secret).remove().sequence;
  for (int entry = 0; entry < 6; ++entry) {
    now += 6h;
    add_entries(engine, 1);
    engine.snapshot();  // It takes no snapshot if the retention has, but waits for the pruning.
    EXPECT_EQ(engine.base() >= removal, entry >= 4) << entry;
  }
  EXPECT_THAT(files_holding(scratch / "j", secret), IsEmpty());
}

TEST(ErasingPrune, ARetentionTakesSnapshotsOfAQuietJournal) {
  const Scratch scratch;
  Time now = start;
  Engine engine(scratch / "j",
                {.rules = ledger_rules(), .clock = [&] { return now; }, .retention = {.age = 24h}});
  engine.create<Volume>("", secret).remove().check();
  add_entries(engine, 1);
  for (int entry = 0; entry < 8; ++entry) {
    now += 6h;
    add_entries(engine, 1);
    // A snapshot that is still waiting to be stored would be replaced by the next one.
    ASSERT_TRUE(eventually([&] {
      return Journal::open(scratch / "j", Access::read)
          ->snapshot(Sequence::last, engine.head() - 1)
          .has_value();
    }));
  }
  engine.close();
  EXPECT_THAT(files_holding(scratch / "j", secret), IsEmpty());
}

}  // namespace
}  // namespace recount::test
