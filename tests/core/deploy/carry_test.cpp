// Tests that a deploy or a rollback keeps a host's state, or is refused.
#include <thread>

#include "engine/core/storage/compactor.hpp"
#include "journal/journal.hpp"
#include "journal/rocksdb/rocks_store.hpp"
#include "tests/core/deploy/deployed_host.hpp"

namespace recount::test::builds {
namespace {

struct Doubled {
  static constexpr Tag tag{"Data", 2};
  std::int64_t n = 0;
  RECOUNT_FIELDS(n)
  bool operator==(const Doubled&) const = default;

  using Previous = Plain;
  static Doubled upgrade(const Plain& old) { return {2 * old.n}; }
};

using Overloading = Vm<Options{.revision = 2, .overloads = true}>;
using WithUpgrade = Vm<Options{.revision = 2}, Upgraded>;
using WithCorrection = Vm<Options{.revision = 2}, Doubled>;
using WithNewField = Vm<Options{.revision = 2, .calls_it_live = true}, Counted>;
using WithNewFieldAndAction = Vm<Options{.revision = 2, .factor = 100}, Counted>;
using WithRegion = Vm<Options{.revision = 2, .has_region = true}>;

// The VM "a" came up after 45 seconds, at record 3, and then had Add{1} three times.
struct Deploy : DeployedHost {
  Deploy() {
    const Handle<First> vm = host->create<First>("", "a");
    host.advance(45s);
    vm.send(Up{}).check();
    for (int round = 0; round < 3; ++round) vm.send(Add{1}).check();
  }
};

TEST_F(Deploy, NewRulesApplyFromNowOn) {
  host.now += 24h * 365;
  const Handle<Second> vm = open<Second>();
  EXPECT_THAT(vm, IsIn("Running"));
  EXPECT_EQ(vm.data().n, 3);
  EXPECT_EQ(vm.send(Add{1}, {.key = "k"}), Outcome::applied);
  EXPECT_EQ(vm.data().n, 103);

  const Handle<First> rolled_back = open<First>();
  EXPECT_EQ(rolled_back.send(Add{1}, {.key = "k"}), Outcome::applied);
  EXPECT_EQ(rolled_back.data().n, 103);
}

TEST_F(Deploy, AForgottenRevisionKeepsTheStateToo) {
  const Sequence head = host->head();
  host.reopen(Rules::of<Fleet<Forgotten>>());
  EXPECT_EQ(find<Forgotten>().data().n, 3);
  EXPECT_EQ(host->head(), head);
}

TEST_F(Deploy, AKilledHostIsRefusedUntilItsCheckpoint) {
  host->snapshot();
  find<First>().send(Add{1}).check();
  kill();
  for (const Rules& rules : {Rules::of<Second>(), Rules::of<Forgotten>()}) {
    EXPECT_THAT(refusal(rules),
                AllOf(HasSubstr("at record 7"), HasSubstr("Vm/a"), HasSubstr("n=103"),
                      HasSubstr("checkpoint"), HasSubstr("Rules::rebuild")));
  }
  EXPECT_THAT([&] { checkpoint(host.folder(), Rules::of<Second>()); },
              testing::ThrowsMessage<VersionError>(HasSubstr("revision 1 of test.example/Vm")));
  EXPECT_THROW(checkpoint(host.folder(), Rules::of<Forgotten>()), VersionError);
  EXPECT_EQ(run_tool_json({"checkpoint", "-f", host.folder()}, Rules::of<First>())["sequence"], 7);
  EXPECT_EQ(open<Second>().data().n, 4);
}

TEST_F(Deploy, ACheckpointFiresNoTimer) {
  host->create<First>("", "slow");
  kill();
  EXPECT_EQ(checkpoint(host.folder(), Rules::of<First>()), Sequence{7});
  EXPECT_EQ(info(host.folder()).head, Sequence{7});
  EXPECT_THAT(open<First>("slow"), IsIn("Provisioning"));
}

TEST_F(Deploy, ADeadlineThatNoStatusShowsIsVerified) {
  host->snapshot();
  host->create<First>("", "slow");
  kill();
  EXPECT_THAT(refusal(Rules::of<Second>()), HasSubstr("Vm/slow"));
}

TEST_F(Deploy, ChecksumsSurviveCompactionAndRolledBackBatches) {
  host->snapshot();
  const Handle<First> vm = find<First>();
  const Handle<Fleet<First>> fleet = host->create<Fleet<First>>("", "f");
  host->batch([&] {
    vm.link(fleet).check();
    try {
      host->batch([&] {
        for (int round = 0; round < 1500; ++round) vm.send(Add{1}).check();
        throw std::runtime_error("no");
      });
    } catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch)
    }
  });
  for (int round = 0; round < 9000; ++round) vm.post(Add{1});
  host->flush();
  kill();
  EXPECT_TRUE(verify(host.folder(), Rules::of<Fleet<First>>()).is_sound());
  EXPECT_THAT(refusal(Rules::of<Fleet<Forgotten>>()), HasSubstr("does not arrive"));
  host.reopen(Rules::of<Fleet<First>>());
  EXPECT_EQ(find<First>().data().n, 9003);
}

TEST_F(Deploy, ARepairThatEndsInsideALargeCommitOpens) {
  host->batch([&] {
    for (int round = 0; round < 9000; ++round) find<First>().send(Add{1}).check();
  });
  kill();
  {
    const auto journal = journal::Journal::open(host.folder(), journal::Access::write);
    while (core::needs_compaction(*journal, journal->head()))
      core::compact_next(*journal, journal->head());
  }
  const auto store =
      journal::open_rocks_store(host.folder() + "/rocksdb", journal::RocksMode::write);
  const std::vector<journal::Store::Range> lost{{journal::Table::packed, 2, 20'000},
                                                {journal::Table::commits, 0, 20'000}};
  store->write({.erased = lost});
  store->reclaim(lost);
  store->finish_writing();
  const Repair saved = repair(host.folder(), host.scratch / "saved");
  ASSERT_LT(saved.head, Sequence{9006});
  Engine engine(host.scratch / "saved", {.rules = Rules::of<Fleet<First>>()});
  EXPECT_EQ(engine.find<First>("", "a")->data().n, number(saved.head) - 3);
}

TEST_F(Deploy, AnIdleEngineTakesASnapshotThatTheNextOneReplaces) {
  const auto newest_snapshot = [&] {
    const auto snapshot =
        journal::Journal::open(host.folder(), journal::Access::read)->snapshot(Sequence::last);
    return snapshot ? snapshot->sequence : Sequence::none;
  };
  for (int wait = 0; wait < 600 && newest_snapshot() != host->head(); ++wait)
    std::this_thread::sleep_for(100ms);
  kill();
  EXPECT_EQ(open<Forgotten>().data().n, 3);
  const std::uint64_t snapshots = verify(host.folder()).snapshots;
  for (int round = 0; round < 3; ++round) open<Forgotten>().send(Add{1}).check();
  host.close();
  EXPECT_EQ(verify(host.folder()).snapshots, snapshots + 1);
}

TEST_F(Deploy, ARunningTimerKeepsItsDeadline) {
  host->create<First>("", "slow");
  host.now += 45s;
  const Handle<Second> slow = open<Second>("slow");
  host.advance(14s);
  EXPECT_THAT(slow, IsIn("Provisioning"));
  host.advance(1s);
  EXPECT_THAT(slow, IsIn("Failed"));
}

// Even after a kill, a new timer and a new status field do not stand in the way.
TEST_F(Deploy, ANewTimerStartsAtTheDeploy) {
  host.advance(24h);
  find<First>().send(Add{1}).check();
  kill();
  host.now += 24h * 365;
  const Handle<Expiring> vm = open<Expiring>();
  host.advance(59min);
  EXPECT_THAT(vm, AllOf(IsIn("Running"), HasCount("size", 4)));
  host.advance(1min);
  EXPECT_THAT(vm, IsIn("Failed"));
}

TEST_F(Deploy, ARemovedTimerIsDropped) {
  open<Expiring>();
  host.now += 2h;
  EXPECT_THAT(open<First>(), IsIn("Running"));
  EXPECT_EQ(host->next_deadline(), std::nullopt);
}

TEST_F(Deploy, ATimerThatCameDueInTheDowntimeFiresAtItsDeadline) {
  host->create<First>("", "slow");
  const Time deadline = host.now + 60s;
  host.now += 1h;
  const HistoryEntry last = open<Expiring>("slow").history().back();
  EXPECT_EQ(last.type, RecordType::tick);
  EXPECT_EQ(last.event, "Timeout");
  EXPECT_EQ(last.time, deadline);
}

TEST_F(Deploy, WhatNewRulesChangeIsPreviewedAndRecorded) {
  find<First>().send(Add{7}).check();
  host->create<First>("", "b", Up{}, Add{20});
  host->create<First>("", "c", Up{});
  const Sequence head = host->head();
  host.close();
  host.now += 1h;
  const Rules rules = Rules::of<Overloading>();
  const auto before = host.scratch.contents();
  const DeployReport report = preview_of(rules);
  EXPECT_THAT(changes_in(report),
              ElementsAre("Ready: True -> False, 2", "health: Current -> InProgress, 2",
                          "state: Running -> Failed, 2"));
  EXPECT_EQ(report.changed_resources, 2);
  const ToolResult printed = run_tool({"preview", "-f", host.folder()}, rules);
  EXPECT_EQ(printed.exit, 1);
  EXPECT_THAT(printed.out, testing::ContainsRegex("state +Running +Failed +2 +Vm/a, Vm/b"));
  EXPECT_EQ(run_tool({"preview", "-f", host.folder()}, Rules::of<Second>()).exit, 0);
  EXPECT_EQ(run_tool({"preview", "-f", host.folder()}, Rules::of<Expiring>()).exit, 0);
  EXPECT_EQ(run_tool({"preview", "-f", host.folder()}).exit, 1);
  EXPECT_EQ(host.scratch.contents(), before);

  host.reopen(rules);
  EXPECT_EQ(changes_in(host->deploy_report()), changes_in(report));
  EXPECT_EQ(host->head(), head + 1);
  const JournalEntry entry = host->subscribe(head).next().value();
  EXPECT_EQ(entry.type, RecordType::ruleset);
  EXPECT_EQ(entry.time, host.now);
  EXPECT_EQ(std::get<std::string>(entry.transitions.at(0).value), "Failed");
  EXPECT_TRUE(host->at(host.now - 1s).find<Overloading>("", "a")->status.is_in("Running"));
}

TEST_F(Deploy, AnEventCanBeRetiredAfterASnapshot) {
  host->snapshot();
  find<First>().send(Note{}).check();
  kill();
  EXPECT_THAT(refusal(Rules::of<Second>()), HasSubstr("the event Note of test.example/Vm"));
  open<First>();
  const Handle<Second> vm = open<Second>();
  EXPECT_EQ(vm.data().n, -3);
  EXPECT_EQ(vm.history().back().event, "Note");
}

TEST_F(Deploy, DataIsUpgradedAndReadBackByFieldName) {
  host->snapshot();
  find<First>().send(Add{1}).check();
  kill();
  const Handle<WithUpgrade> vm = open<WithUpgrade>();
  EXPECT_EQ(vm.data(), (Upgraded{.adds = 0, .n = 4}));
  EXPECT_TRUE(host->deploy_report().keeps_state());
  vm.send(Add{1}).check();
  EXPECT_EQ(vm.data().n, 5);
  host.close();
  EXPECT_THAT(preview_of(Rules::of<First>()).kinds.at(0).dropped_fields, ElementsAre("adds"));
  EXPECT_EQ(open<First>().data().n, 5);
  EXPECT_EQ(open<WithUpgrade>().data(), (Upgraded{.adds = 0, .n = 5}));
}

TEST_F(Deploy, AnUpgradeThatChangesAFieldRunsOnceAndIsPreviewed) {
  kill();
  EXPECT_THAT(changes_in(preview_of(Rules::of<WithCorrection>())), ElementsAre("data:  -> , 1"));
  checkpoint(host.folder(), Rules::of<First>());
  EXPECT_THAT(changes_in(preview_of(Rules::of<WithCorrection>())), ElementsAre("data:  -> , 1"));
  EXPECT_EQ(open<WithCorrection>().data().n, 6);
  EXPECT_EQ(open<WithCorrection>().data().n, 6);
}

TEST_F(Deploy, AnUpgradeAlsoRunsWithoutASnapshot) {
  kill();
  EXPECT_EQ(open<WithCorrection>().data().n, 6);
}

TEST_F(Deploy, ThePreviewOfARebuildAfterAKillShowsThatDataChanges) {
  kill();
  Rules rules = Rules::of<WithNewFieldAndAction>();
  EXPECT_THAT(changes_in(preview_of(rules.rebuild<WithNewFieldAndAction>(2))),
              ElementsAre("data:  -> , 1"));
}

TEST_F(Deploy, ANewFieldAndANewStateNameAreRebuiltAndChecked) {
  const Handle<WithNewField> vm = open<WithNewField>();
  EXPECT_EQ(vm.data(), (Counted{.adds = 3, .n = 3}));
  EXPECT_THAT(vm, IsIn("Live"));
  EXPECT_EQ(host->deploy_report().kinds.at(0).method, DeployReport::Method::checked);
  EXPECT_TRUE(host->at(Sequence{4}).find<WithNewField>("", "a")->status.is_in("Running"));
  EXPECT_THAT(open<First>(), IsIn("Running"));
}

TEST_F(Deploy, ANewFieldIsFilledInWithoutASnapshotToo) {
  kill();
  EXPECT_THAT(refusal(Rules::of<WithNewFieldAndAction>()), HasSubstr("at record 4"));
  EXPECT_EQ(open<WithNewField>().data(), (Counted{.adds = 3, .n = 3}));
}

TEST_F(Deploy, ARebuildThatChangesAnOldFieldIsRefused) {
  EXPECT_THAT(refusal(Rules::of<WithNewFieldAndAction>()),
              AllOf(HasSubstr("write upgrade"), HasSubstr("Vm/a"), HasSubstr(R"(was "n=3")"),
                    HasSubstr("n=300")));
}

TEST_F(Deploy, ARegionCanBeRolledBackOnlyWhileItIsUnused) {
  EXPECT_THAT(open<WithRegion>().status().states, ElementsAre("Running", "Unmarked"));
  EXPECT_THAT(open<First>().history().back().status.states, ElementsAre("Running"));
  open<WithRegion>().send(Note{}).check();
  EXPECT_THAT(refusal(Rules::of<First>()), HasSubstr("the state Marked"));
  EXPECT_TRUE(verify(host.folder(), Rules::of<First>()).is_sound());
}

TEST_F(Deploy, ARebuildHappensOnce) {
  host->create<First>("", "quick", Up{}, Add{1});
  const Rules rules = Rules::of<Second>().rebuild<Second>(2);
  host.close();
  const DeployReport report = preview_of(rules);
  EXPECT_FALSE(report.keeps_state());
  EXPECT_EQ(report.refused_event_count, 4);
  EXPECT_EQ(report.refused_events.at(0).event, "Up");

  host.reopen(rules);
  EXPECT_THAT(find<Second>(), IsIn("Failed"));
  EXPECT_EQ(find<Second>("quick").data().n, 100);
  open<First>("quick").send(Add{1}).check();
  host.close();
  prune(host.folder(), {.through = Sequence{13}});
  open<First>("quick").send(Add{1}).check();
  host.reopen(rules);
  EXPECT_EQ(find<Second>("quick").data().n, 102);
  EXPECT_THROW(Rules::of<First>().rebuild<First>(2), UsageError);
}

TEST_F(Deploy, ThePreviewOfARebuildIncludesTheTimersThatItMakesDue) {
  host.close();
  host.now += 2h;
  EXPECT_THAT(changes_in(preview_of(Rules::of<Expiring>().rebuild<Expiring>(2))),
              testing::Contains("state: Running -> Failed, 1"));
}

TEST_F(Deploy, ARebuildOfAPrunedJournalStartsAtTheBase) {
  host.close();
  ASSERT_EQ(prune(host.folder(), {.through = Sequence{5}, .rules = Rules::of<First>()}).base,
            Sequence{5});
  host.reopen(Rules::of<Second>().rebuild<Second>(2));
  EXPECT_EQ(find<Second>().data().n, 102);
  EXPECT_EQ(host->deploy_report().kinds.at(0).rebuilt_from, Sequence{5});
}

TEST_F(Deploy, APruneCrossesAChangeOfRules) {
  open<Second>().send(Add{1}).check();
  host.close();
  EXPECT_EQ(prune(host.folder(), {.through = Sequence{6}}).base, Sequence{6});
  EXPECT_TRUE(verify(host.folder(), Rules::of<Second>()).is_sound());
  EXPECT_EQ(prune(host.folder(), {.through = Sequence{8}}).base, Sequence{8});
  EXPECT_EQ(open<First>().data().n, 103);
}

TEST_F(Deploy, TheLossOfACarriedStateIsDamage) {
  const Handle<Second> vm = open<Second>();
  vm.send(Add{1}).check();
  kill();
  EXPECT_TRUE(repair(host.folder(), host.scratch / "whole").is_whole());
  EXPECT_TRUE(verify(host.scratch / "whole", Rules::of<Second>()).is_sound());

  journal::Journal::open(host.folder(), journal::Access::write)
      ->put_snapshot({Sequence{7}, "nonsense"});
  EXPECT_THAT([&] { open<Second>(); },
              testing::ThrowsMessage<DamageError>(HasSubstr("new rules at record 7")));
  EXPECT_FALSE(verify(host.folder()).faults.at(0).is_cached);
  EXPECT_THROW(backup(host.folder(), host.scratch / "backup"), DamageError);
  const Repair saved = repair(host.folder(), host.scratch / "saved");
  EXPECT_EQ(saved.head, Sequence{6});
  EXPECT_EQ(saved.lost_changes.value().first, Sequence{7});
}

}  // namespace
}  // namespace recount::test::builds
