// Tests info, verify, backup, repair and prune, as functions and as commands, and the retention of
// a running engine.
#include <recount/upkeep.hpp>

#include <future>
#include <set>
#include <thread>

#include <gmock/gmock.h>

#include "engine/core/write/writer.hpp"
#include "tests/support/host.hpp"
#include "tests/support/journals.hpp"
#include "tests/support/tool.hpp"

namespace recount::test {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using nlohmann::json;
using testing::HasSubstr;
using testing::ThrowsMessage;

// A journal with 30,000 ledger entries: 5,000 on each of six days, with a snapshot after each day.
struct Upkeep : testing::Test {
  Upkeep() {
    for (int day = 0; day < 6; ++day) {
      host.advance(24h);
      add_entries(*host, 5000);
      host->snapshot();
    }
    digest = host->digest();
  }

  [[nodiscard]] ToolResult run(const std::string& command, Arguments rest = {}) const {
    rest.insert(rest.begin(), {command, "-f", host.folder()});
    return run_tool(rest, ledger_rules());
  }

  // Flips a bit in the middle of RocksDB's largest file, which holds the packed frames.
  void corrupt_packed_frames() {
    host.close();
    fs::path largest;
    for (const auto& file : fs::directory_iterator(host.folder() + "/rocksdb")) {
      if (largest.empty() || file.file_size() > fs::file_size(largest)) largest = file;
    }
    std::string bytes = read_file(largest);
    bytes[bytes.size() / 2] ^= 1;
    write_file(largest, bytes);
  }

  Host host{ledger_rules()};
  std::string digest;
  std::string other = host.scratch / "other";
};

TEST_F(Upkeep, InfoNeedsNoMachinesAndWorksWhileAWriterRuns) {
  std::ignore = host->subscribe("mirror", Sequence{7});
  const json found = run_tool_json({"info", "-f", host.folder()});
  EXPECT_EQ(found["hasWriter"], true);
  EXPECT_EQ(found["sequence"], 30'002);
  EXPECT_EQ(found["lastTime"], "2026-01-07T00:00:00Z");
  EXPECT_EQ(found["recordsByType"], (json{{"create", 1}, {"event", 30'000}, {"ruleset", 1}}));
  EXPECT_EQ(found["resourcesByMachine"], (json{{"test.example/Ledger", 1}}));
  EXPECT_EQ(found["cursors"]["mirror"], 7);
  EXPECT_EQ(found["rulesets"][0]["machines"].size(), 3);
  EXPECT_THAT(run("info").out, HasSubstr("mirror at @7"));
}

TEST_F(Upkeep, VerifyNamesTheFirstBadRecord) {
  EXPECT_THAT(
      run("verify").out,
      HasSubstr("is sound: 30,002 records up to @30002, and 6 snapshots.\nDigest: " + digest));
  corrupt_packed_frames();
  const Verification verification = verify(host.folder());
  ASSERT_EQ(verification.faults.size(), 1);
  const Sequence bad = verification.faults[0].sequence.value();
  const auto journal = journal::Journal::open(host.folder(), journal::Access::read);
  EXPECT_NO_THROW(
      journal->read(Sequence::none, [&](const auto& frame) { return frame.last() + 1 < bad; }));
  EXPECT_THROW(journal->read(bad, [](const auto&) { return false; }), DamageError);
  EXPECT_EQ(run("verify").exit, 1);
}

TEST_F(Upkeep, VerifyFindsAnImpureMachineAndAWrongSnapshot) {
  impure_input = 5;
  const Outcome impure_read = host->ensure<Ledger>("", "l").send(ImpureRead{});
  impure_input = 0;
  EXPECT_EQ(verify(host.folder(), ledger_rules()).faults.at(0).sequence, impure_read.sequence);

  host.close();
  {
    const auto journal = journal::Journal::open(host.folder(), journal::Access::write);
    journal->put_snapshot({Sequence{20'000}, journal->snapshot(Sequence{20'000}).value().bytes});
  }
  const Verification::Fault fault = verify(host.folder()).faults.at(0);
  EXPECT_THAT(fault.message, HasSubstr("the snapshot at record 20000"));
  EXPECT_TRUE(fault.is_cached);
}

TEST(Backup, IsCompleteWhileAHostWritesAndPrunes) {
  const Scratch scratch;
  Engine engine(scratch / "j", {.rules = ledger_rules(), .retention = {.bytes = 50'000}});
  add_entries(engine, 1);
  std::jthread writer([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) add_entries(engine, 100);
  });
  for (int taken = 0; taken < 5 || engine.base() == Sequence::none; ++taken) {
    const Sequence durable = engine.head();
    const std::string into = scratch / std::to_string(taken);
    const Verification verification = backup(scratch / "j", into, ledger_rules());
    const Engine restored(into, {.rules = ledger_rules()});
    EXPECT_GE(restored.head(), durable);
    EXPECT_EQ(restored.digest(), verification.digest);
  }
}

TEST_F(Upkeep, ABackupOverwritesNothingAndAFailedBackupDoesNotOpen) {
  fs::create_directory_symlink(host.folder(), host.scratch / "link");
  for (const std::string& inside :
       {host.folder(), host.folder() + "/a/b", host.scratch / "link/c/"})
    EXPECT_THAT(run("backup", {"--into", inside}).err, HasSubstr("folder outside"));
  const std::string volume = host.folder() + "2";
  fs::create_directories(volume + "/lost+found");
  EXPECT_EQ(run("backup", {"--into", volume}).exit, 0);
  EXPECT_THAT(run("backup", {"--into", volume}).err, HasSubstr("is a journal already"));
  corrupt_packed_frames();
  EXPECT_EQ(run("backup", {"--into", other}).exit, 2);
  EXPECT_THAT([&] { Engine(other, {.rules = ledger_rules()}); },
              ThrowsMessage<NotAJournal>(HasSubstr("did not finish")));
}

TEST_F(Upkeep, RepairDropsOldHistoryToKeepTheLatestState) {
  EXPECT_THAT(run("repair", {"--into", other}).err, HasSubstr("in use"));
  corrupt_packed_frames();
  const ToolResult printed = run("repair", {"--into", other});
  EXPECT_EQ(printed.exit, 1);
  EXPECT_THAT(printed.out, testing::ContainsRegex("Lost from its history: @1 to @(15|20)002"));
  Engine saved(other, {.rules = ledger_rules()});
  EXPECT_EQ(saved.digest(), digest);
  add_entries(saved, 5000);
  EXPECT_TRUE(verify(other, ledger_rules()).is_sound());
}

TEST_F(Upkeep, RepairNeedsNoManifest) {
  host.close();
  fs::remove(host.folder() + "/rocksdb/CURRENT");
  fs::remove(host.folder() + "/FORMAT");
  EXPECT_THAT(run("status").err, HasSubstr("damaged: FORMAT is missing"));
  EXPECT_THAT(run("repair", {"--into", other}).out, HasSubstr("No record is lost"));
  EXPECT_EQ(digest_at(other), digest);
}

TEST_F(Upkeep, OnlyVerifyAndRepairAcceptAJournalThatLostItsHeadMark) {
  const std::string killed = host.scratch / "killed";
  fs::copy(host.folder(), killed, fs::copy_options::recursive);
  fs::remove(killed + "/HEAD");
  for (Arguments command : std::vector<Arguments>{{"status"},
                                                  {"why"},
                                                  {"info"},
                                                  {"timeline", "--follow"},
                                                  {"backup", "--into", other},
                                                  {"prune", "--before", "1d"}}) {
    command.insert(command.end(), {"-f", killed});
    const ToolResult refused = run_tool(command, ledger_rules());
    EXPECT_EQ(refused.exit, 2) << command.front();
    EXPECT_THAT(refused.err, HasSubstr("run repair")) << command.front();
  }
  const ToolResult verified = run_tool({"verify", "-f", killed}, ledger_rules());
  EXPECT_THAT(verified.out, HasSubstr("its end is unknown"));
  EXPECT_EQ(verified.exit, 1);
  const ToolResult repaired = run_tool({"repair", "-f", killed, "--into", other});
  EXPECT_THAT(repaired.out, HasSubstr("there may have been later records"));
  EXPECT_EQ(repaired.exit, 1);
}

TEST_F(Upkeep, PruningMeetsASizeLimit) {
  host.close();
  const auto history = [&] { return info(host.folder()).bytes_by_part.at("records"); };
  ASSERT_GT(history(), 200'000);
  EXPECT_EQ(
      prune(host.folder(), {.retention = {.bytes = 150'000}, .rules = ledger_rules()}).held_by, "");
  EXPECT_THAT(history(), testing::AllOf(testing::Gt(75'000), testing::Le(150'000)));
}

TEST_F(Upkeep, PruningFreesDiskAndADryRunChangesNothing) {
  EXPECT_THAT(run("prune", {"--before", "1d"}).err, HasSubstr("in use"));
  host.close();
  const auto before = host.scratch.contents();
  // Leave out RocksDB's OPTIONS files. They are a fixed cost, which differs between RocksDB
  // versions.
  const auto bytes_stored = [&] {
    std::uintmax_t bytes = journal::Journal::size_on_disk(host.folder());
    for (const auto& file : std::filesystem::recursive_directory_iterator(host.folder()))
      bytes -= file.path().filename().string().starts_with("OPTIONS") ? file.file_size() : 0;
    return bytes;
  };
  const std::uintmax_t size = bytes_stored();
  const std::string dry = run("prune", {"--before", "1d", "--dry-run"}).out;
  EXPECT_TRUE(host.scratch.contents() == before);
  EXPECT_THAT(dry, HasSubstr("This would prune 20,002 records"));
  EXPECT_EQ(run("prune", {"--before", "1d"}).out, "Pruned" + dry.substr(dry.find(" 20,")));
  EXPECT_LT(bytes_stored(), size * 7 / 10);
  EXPECT_EQ(digest_at(host.folder()), digest);
  EXPECT_EQ(run("verify").exit, 0);
  EXPECT_EQ(run("prune", {"--before", "5d"}).out, "Nothing is pruned: it is within that limit.\n");
  EXPECT_THAT(run("prune", {"--keep-size", "lots"}).err, HasSubstr("is not a size"));
  EXPECT_THAT(run("prune", {"--keep-size", "1kB"}).out, HasSubstr("Pruned "));
  EXPECT_EQ(digest_at(host.folder()), digest);
}

TEST_F(Upkeep, AQueryAboutAPrunedTimeReportsThePruning) {
  host.close();
  // Without the machines, prune can only use a snapshot that the host took.
  EXPECT_EQ(prune(host.folder(), {.through = Sequence{12'000}}).base, Sequence{10'002});
  for (const char* at : {"@10001", "2026-01-02T12:00:00Z", "2026-01-02"})
    EXPECT_THAT(run("status", {"--at", at}).err,
                HasSubstr("has been pruned; it now starts at 2026-01-03T00:00:00Z"));
  EXPECT_THAT(run_tool({"status", "-f", host.folder(), "ledger/l", "--at", "@10002"}).out,
              HasSubstr("Even"));
  EXPECT_THAT(run("status", {"ledger/gone"}).err,
              HasSubstr(R"(no ledger named "gone" since @10002, up to which it has been pruned)"));
  const ToolResult timeline =
      run_tool({"timeline", "-f", host.folder(), "ledger/l", "--until", "@10003"});
  EXPECT_THAT(timeline.err, HasSubstr("up to @10002 have been pruned"));
  EXPECT_THAT(timeline.out, HasSubstr("Even -> Odd"));
  EXPECT_THAT(run("replay").out, HasSubstr("Replayed 20,000 records after the base at @10002"));

  host.reopen(ledger_rules());
  EXPECT_THROW(std::ignore = host->at(Sequence{10'001}), PrunedError);
  EXPECT_THROW(std::ignore = host->at(start), PrunedError);
  EXPECT_THROW(std::ignore = host->subscribe("late"), PrunedError);
  EXPECT_EQ(host->at(host->base()).find<Ledger>("", "l")->data.entries, 10'000);
  const auto history = host->ensure<Ledger>("", "l").history();
  EXPECT_EQ(history.size(), 20'000);
  EXPECT_EQ(history.back().status, host->ensure<Ledger>("", "l").status());
}

TEST_F(Upkeep, PruningRespectsCursorsAndKeys) {
  const auto ledger = host->ensure<Ledger>("", "l");
  const Outcome first = ledger.send(Entered{30'001}, {.key = "k"});
  host->create<Volume>("", "v");
  add_entries(*host, 100);
  const Sequence position = host->head();
  std::ignore = host->subscribe("mirror", position);
  host->ensure<Volume>("", "v").remove().check();
  add_entries(*host, 9000);
  host.close();
  const Pruning pruned = prune(host.folder(), {.through = Sequence::last, .rules = ledger_rules()});
  EXPECT_EQ(pruned.base, position);
  EXPECT_THAT(pruned.held_by, HasSubstr("mirror"));
  host.reopen(ledger_rules());
  EXPECT_EQ(host->ensure<Ledger>("", "l").send(Entered{30'001}, {.key = "k"}).sequence,
            first.sequence);
  EXPECT_EQ(host->subscribe("mirror").next()->name.name, "v");
}

TEST(Retention, KeepsADayAndPrunesUnreadRecordsOnlyIfNoCursorNeedsThem) {
  const Scratch scratch;
  Time now = start;
  Engine engine(scratch / "j",
                {.rules = ledger_rules(), .clock = [&] { return now; }, .retention = {.age = 24h}});
  Subscription unnamed = engine.subscribe(Sequence::none);
  std::ignore = engine.subscribe("slow");
  const auto pass = [&](int hours) {
    for (; hours > 0; --hours, now += 1h) {
      add_entries(engine, 500);
      if (hours % 4 == 1) engine.snapshot();  // this also waits for the pruning
    }
  };
  pass(48);
  EXPECT_EQ(engine.base(), Sequence::none);
  engine.drop_cursor("slow");
  pass(48);
  EXPECT_NO_THROW(std::ignore = engine.at(now - 25h));
  EXPECT_THROW(std::ignore = engine.at(now - 36h), PrunedError);
  EXPECT_THROW(std::ignore = unnamed.next(), PrunedError);
}

TEST(Retention, ReusesTheMemoryOfResourcesRemovedInABatch) {
  journal::Journal journal(journal::make_temp_store(), "");
  core::Writer writer(journal, ledger_rules(), 1);
  const Name name = make_name(Ledger::kind, "", "l");
  const std::string creation = encode(core::Creation{.name = name});
  std::set<const core::Resource*> slots;
  for (int batch = 0; batch < 10; ++batch) {
    std::ignore = writer.save();
    writer
        .write({.type = RecordType::create,
                .catalog_id = writer.catalog().machine(Ledger::definition),
                .payload = creation})
        .check();
    const core::Resource* created = writer.state_store().find(name);
    slots.insert(created);
    writer.write({.type = RecordType::remove, .resource = created->incarnation}).check();
    writer.release();
  }
  EXPECT_EQ(slots.size(), 1);
}

TEST(Retention, BoundsDiskUsage) {
  const Scratch scratch;
  Engine engine(scratch / "j", {.rules = ledger_rules(), .retention = {.bytes = 200'000}});
  for (int round = 0; round < 20; ++round) {
    add_entries(engine, 10'000);
    engine.snapshot();
  }
  engine.close();
  EXPECT_GT(engine.counters().bytes, 1'500'000);
  EXPECT_LT(journal::Journal::size_on_disk(scratch / "j"), 700'000);
}

}  // namespace
}  // namespace recount::test
