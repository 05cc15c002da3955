// Tests how an engine runs machines: outcomes, conditions, parents and children, timers, and
// machines that throw.

#include <gmock/gmock.h>

#include "tests/support/host.hpp"
#include "tests/support/ledger.hpp"
#include "tests/support/storage.hpp"

namespace recount::test {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

struct EngineTest : testing::Test {
  static Rules rules() { return Rules::of<Pool, Ledger>(); }

  Handle<Volume> create_online(const std::string& name) const {
    const Handle<Volume> created = host->create<Volume>("team", name);
    EXPECT_EQ(created.send(Requested{"n1"}), Outcome::applied);
    EXPECT_EQ(created.send(Attached{"n1", 7}), Outcome::applied);
    return created;
  }

  Condition ready() const { return *volume.status().condition("Ready"); }

  Host host{rules()};
  Handle<Pool> pool = host->create<Pool>("team", "fast");
  Handle<Volume> volume = host->create<Volume>("team", "data");
  Handle<Ledger> ledger = host->create<Ledger>("", "books");
};

TEST_F(EngineTest, OnlyAnAppliedEventGrowsTheJournal) {
  const Handle<Volume> attached = create_online("a");
  const Sequence head = host->head();
  EXPECT_EQ(attached.send(Attached{"n1", 7}), Outcome::unchanged);
  EXPECT_EQ(attached.send(Requested{"n2"}).why, "no row for Requested in Online, InSync");
  EXPECT_EQ(attached.send(Attached{"n2", 1}).why,
            "Attached in Online, InSync was refused by is_requested_node");
  EXPECT_EQ(attached.send(PathLost{}, {.expected_version = attached.version() - 1}),
            Outcome::conflict);
  EXPECT_EQ(host->head(), head);
  EXPECT_EQ(attached.send(PathLost{}, {.expected_version = attached.version()}), Outcome::applied);
  EXPECT_EQ(attached.version(), head + 1);
}

TEST_F(EngineTest, OneEventStepsEveryRegion) {
  ASSERT_EQ(volume.send(Requested{"n1"}), Outcome::applied);
  ASSERT_EQ(volume.send(PassFailed{"no route"}), Outcome::applied);
  EXPECT_THAT(volume.status().states, ElementsAre("Attaching", "Failing"));
  EXPECT_EQ(volume.status().condition("Synced")->message, "no route");
  ASSERT_EQ(volume.send(Attached{"n1", 7}), Outcome::applied);
  EXPECT_THAT(volume.status().states, ElementsAre("Online", "InSync"));
  EXPECT_EQ(volume.status().condition("Synced"), nullptr);
  EXPECT_EQ(volume.status().health, Health::current);
  EXPECT_EQ(volume.data().lun, 7);
}

TEST_F(EngineTest, AGuardSeesTheOtherRegion) {
  ASSERT_EQ(volume.send(PassFailed{"no route"}), Outcome::applied);
  EXPECT_EQ(volume.send(Attached{}).why,
            "Attached in Detached, Failing was refused by clears_failure");
}

TEST_F(EngineTest, ByDefaultOnlyANewStatusMovesTheTransitionTime) {
  ASSERT_EQ(volume.send(Requested{"n1"}), Outcome::applied);
  host.advance(40s);
  EXPECT_EQ(ready().reason, "AttachTimeout");
  EXPECT_EQ(ready().last_transition, start);
  ASSERT_EQ(volume.send(Attached{"n1", 7}), Outcome::applied);
  EXPECT_EQ(ready().last_transition, start + 40s);
}

TEST_F(EngineTest, AConditionThatReturnsGetsANewTransitionTime) {
  ASSERT_EQ(volume.send(Requested{"n1"}), Outcome::applied);
  ASSERT_EQ(volume.send(PassFailed{"a"}), Outcome::applied);
  host.advance(10s);
  ASSERT_EQ(volume.send(PassFailed{"b"}), Outcome::applied);
  EXPECT_EQ(volume.status().condition("Synced")->last_transition, start);
  EXPECT_EQ(volume.send(PassFailed{"b"}), Outcome::unchanged);
  ASSERT_EQ(volume.send(Attached{"n1", 7}), Outcome::applied);
  ASSERT_EQ(volume.send(PassFailed{"b"}), Outcome::applied);
  EXPECT_EQ(volume.status().condition("Synced")->last_transition, start + 10s);
}

TEST_F(EngineTest, OnAnyChangeANewReasonMovesTheTransitionTime) {
  host.advance(10s);
  ASSERT_EQ(ledger.send(Entered{1}), Outcome::applied);
  EXPECT_EQ(ledger.status().condition("Balanced")->last_transition, start + 10s);
}

TEST_F(EngineTest, AConditionKeepsItsGenerationUntilTheSpecIsObserved) {
  ASSERT_EQ(volume.send(PassFailed{"a"}), Outcome::applied);
  ASSERT_EQ(volume.send(Requested{"n1"}), Outcome::applied);
  EXPECT_EQ(volume.status().generation, 2);
  EXPECT_EQ(ready().observed_generation, 1);
  EXPECT_EQ(volume.send(PassFailed{"a"}), Outcome::applied);
  EXPECT_EQ(ready().observed_generation, 2);
  EXPECT_EQ(volume.send(PassFailed{"a"}), Outcome::unchanged);
}

TEST_F(EngineTest, AHandlePinsOneIncarnation) {
  EXPECT_THROW(host->create<Volume>("team", "data"), OutcomeError);
  ASSERT_EQ(volume.remove(), Outcome::applied);
  const Handle<Volume> again = host->create<Volume>("team", "data");
  EXPECT_EQ(volume.send(Requested{"n1"}), Outcome::gone);
  EXPECT_EQ(volume.remove(), Outcome::gone);
  EXPECT_THROW(std::ignore = volume.status(), OutcomeError);
  EXPECT_EQ(again.send(Requested{"n1"}), Outcome::applied);
}

TEST_F(EngineTest, AParentCountsItsChildren) {
  const Handle<Volume> child = create_online("a");
  ASSERT_EQ(child.link(pool), Outcome::applied);
  EXPECT_EQ(child.link(pool), Outcome::unchanged);
  ASSERT_EQ(volume.link(pool), Outcome::applied);
  EXPECT_EQ(pool.status().count("replicas"), 2);
  EXPECT_THAT(pool.status().states, ElementsAre("Healthy"));
  ASSERT_EQ(child.send(PathLost{}), Outcome::applied);
  EXPECT_THAT(pool.status().states, ElementsAre("Degraded"));
  ASSERT_EQ(child.remove(), Outcome::applied);
  ASSERT_EQ(volume.unlink<Pool>(), Outcome::applied);
  EXPECT_EQ(pool.status().count("replicas"), 0);
}

TEST_F(EngineTest, ALinkByNameMayPrecedeItsTargetAndOutliveIt) {
  const Handle<Volume> child = create_online("a");
  ASSERT_EQ(child.link<Pool>("team", "later"), Outcome::applied);
  for (int incarnation = 0; incarnation < 2; ++incarnation) {
    const Handle<Pool> later = host->create<Pool>("team", "later");
    EXPECT_EQ(later.status().count("readyReplicas"), 1);
    ASSERT_EQ(later.remove(), Outcome::applied);
    EXPECT_TRUE(child.exists());
  }
}

TEST_F(EngineTest, AChildUpdateReachesAnAncestorByBothPaths) {
  const Handle<Pool> side = host->create<Pool>("team", "side");
  const Handle<Volume> child = create_online("a");
  ASSERT_EQ(child.link(pool), Outcome::applied);
  ASSERT_EQ(child.link(side), Outcome::applied);
  ASSERT_EQ(side.link(pool), Outcome::applied);
  const Handle<Pool> top = host->create<Pool>("team", "top");
  ASSERT_EQ(pool.link(top), Outcome::applied);
  EXPECT_EQ(top.status().count("readyReplicas"), 2);
  ASSERT_EQ(child.send(PathLost{}), Outcome::applied);
  EXPECT_EQ(top.status().count("readyReplicas"), 0);
}

TEST_F(EngineTest, ACycleIsRefused) {
  const Handle<Pool> inner = host->create<Pool>("team", "inner");
  ASSERT_EQ(inner.link(pool), Outcome::applied);
  EXPECT_EQ(pool.link(inner).why, "a link to Pool/team/inner would close a cycle");
  EXPECT_EQ(pool.link(pool), Outcome::refused);
}

TEST_F(EngineTest, StayLeavesATimerRunningAndASelfTransitionRestartsIt) {
  ASSERT_EQ(volume.send(Requested{"n1"}), Outcome::applied);
  host.advance(20s);
  ASSERT_EQ(volume.send(Requested{"n2"}), Outcome::applied);
  EXPECT_EQ(host->next_deadline(), start + 30s);
  ASSERT_EQ(volume.send(PathLost{}), Outcome::applied);
  EXPECT_EQ(host->next_deadline(), start + 50s);
  ASSERT_EQ(volume.send(Attached{"n2", 1}), Outcome::applied);
  EXPECT_EQ(host->next_deadline(), std::nullopt);
}

TEST_F(EngineTest, TimersFireBeforeALaterEventAndSurviveARestart) {
  ASSERT_EQ(volume.send(Requested{"n1"}), Outcome::applied);
  host.reopen(rules());
  host.now += 30s;
  const auto reopened = host->find<Volume>("team", "data");
  ASSERT_TRUE(reopened);
  EXPECT_EQ(reopened->send(PathLost{}).why, "no row for PathLost in Stuck, InSync");
}

TEST_F(EngineTest, RemovalCancelsTimers) {
  ASSERT_EQ(volume.send(Requested{"n1"}), Outcome::applied);
  ASSERT_EQ(volume.remove(), Outcome::applied);
  EXPECT_EQ(host->next_deadline(), std::nullopt);
}

TEST_F(EngineTest, APastDeadlineFiresAtOnceAndOnlyOnce) {
  ASSERT_EQ(ledger.send(Scheduled{start - 1h}), Outcome::applied);
  EXPECT_EQ(ledger.data().balance, 1);
  host.advance(1h);
  EXPECT_EQ(ledger.data().balance, 1);
}

TEST_F(EngineTest, ATimerThatThrowsFailsItsResourceAndBlocksNoOther) {
  ASSERT_EQ(ledger.send(Scheduled{start + 10s, "throw"}), Outcome::applied);
  ASSERT_EQ(volume.send(Requested{"n1"}), Outcome::applied);
  host.advance(1min);
  EXPECT_EQ(ledger.data().balance, 0);
  EXPECT_THAT(ledger.status().notes,
              ElementsAre("fault: the timer Due was dropped: Ledger/books: thrown on purpose"));
  EXPECT_EQ(std::pair(ledger.status().health, ledger.status().reason),
            std::pair(Health::failed, std::string("TimerFailed")));
  EXPECT_THAT(host.logged("timer_failed"), ElementsAre(HasSubstr("thrown on purpose")));
  EXPECT_EQ(ready().reason, "AttachTimeout");

  ledger.send(Entered{1}).check();
  EXPECT_EQ(ledger.status().health, Health::failed);
  ledger.send(Scheduled{start + 1h}).check();
  EXPECT_NE(ledger.status().health, Health::failed);
}

TEST_F(EngineTest, AFiringTimerCanOnlyBeSetForLater) {
  ASSERT_EQ(ledger.send(Scheduled{start + 10s, "again"}), Outcome::applied);
  host.advance(1min);
  EXPECT_EQ(ledger.data().balance, 1);
  EXPECT_THAT(ledger.status().notes, ElementsAre(HasSubstr("set again for a time that had come")));
}

TEST_F(EngineTest, AMachineThatThrowsOrNeverSettlesChangesNothing) {
  const std::string digest = host->digest();
  EXPECT_THAT([&] { std::ignore = ledger.send(ThrowRequested{}); },
              ThrowsMessage<MachineError>("Ledger/books: thrown on purpose"));
  EXPECT_THAT([&] { std::ignore = ledger.send(LoopRequested{}); },
              ThrowsMessage<MachineError>(HasSubstr("never settle")));
  EXPECT_EQ(host->digest(), digest);
  EXPECT_EQ(ledger.send(Entered{1}), Outcome::applied);
}

TEST_F(EngineTest, AParentThatThrowsUndoesTheWholeCascade) {
  std::vector<Handle<Volume>> members;
  members.reserve(13);
  for (int member = 0; member < 13; ++member)
    members.push_back(create_online(std::to_string(member)));
  for (const Handle<Volume>& member : members)
    ASSERT_EQ(member.link<Pool>("team", "unborn"), Outcome::applied);
  for (const Handle<Volume>& member : std::span(members).first(12))
    ASSERT_EQ(member.link(pool), Outcome::applied);
  ASSERT_EQ(volume.link(pool), Outcome::applied);
  ASSERT_EQ(volume.send(Requested{"n1"}), Outcome::applied);

  const std::string digest = host->digest();
  EXPECT_THROW(std::ignore = volume.send(Attached{"n1", 7}), MachineError);
  EXPECT_THROW(std::ignore = members.back().link(pool), MachineError);
  EXPECT_THROW(host->create<Pool>("team", "unborn"), MachineError);
  EXPECT_EQ(host->digest(), digest);
  EXPECT_EQ(host->next_deadline(), start + 30s);
}

TEST_F(EngineTest, TimeGoesOnWhenTheClockStepsBack) {
  host.now -= 1h;
  ASSERT_EQ(ledger.send(Entered{1}), Outcome::applied);
  EXPECT_GT(ledger.status().condition("Balanced")->last_transition, start);
  EXPECT_GT(host->skew(), 1h);
  host.advance(2h);
  EXPECT_EQ(host->skew(), 0s);
}

}  // namespace
}  // namespace recount::test
