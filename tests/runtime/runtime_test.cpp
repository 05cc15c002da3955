// Tests when the runtime runs reconcilers, and tests the TestKit and its matchers.

#include <thread>

#include <recount/matchers.hpp>
#include <recount/test_kit.hpp>

#include <utility>

#include "tests/support/ledger.hpp"
#include "tests/support/storage.hpp"

namespace recount::test {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::ThrowsMessage;

struct RuntimeTest : testing::Test {
  RuntimeTest() { passes(); }

  void add_reconcilers(Runtime& runtime) {
    runtime.reconcile<Volume>({.backoff = {.first = 1s, .longest = 5s}},
                              [this](Pass<Volume>& pass) {
                                log.push_back(pass.name.name);
                                times.push_back(pass.engine.now() - TestKit::start);
                                return on_volume(pass);
                              });
    runtime.reconcile<Pool>([this](Pass<Pool>& pass) {
      log.push_back(pass.name.name);
      return Next::done();
    });
  }

  // Runs until idle, and returns the name of the resource in each pass since the last call.
  std::vector<std::string> passes() {
    kit.run_until_idle();
    times.clear();
    return std::exchange(log, {});
  }

  std::vector<std::string> log;
  std::vector<Duration> times;
  std::function<Next(Pass<Volume>&)> on_volume = [](Pass<Volume>&) { return Next::done(); };
  TestKit kit{Rules::of<Pool>(), [this](Runtime& runtime) { add_reconcilers(runtime); }};
  Handle<Pool> pool = kit->create<Pool>("", "pool");
  Handle<Volume> volume = kit->create<Volume>("", "v");
};

TEST_F(RuntimeTest, WakesAreMergedAndKeepTheirOrder) {
  volume.send(Requested{"n1"}).check();
  kit->create<Volume>("", "w");
  volume.send(Requested{"n2"}).check();
  kit.runtime().wake(volume);
  EXPECT_EQ(kit.runtime().counters().queued, 2);
  EXPECT_THAT(passes(), ElementsAre("v", "w"));
  volume.send(Requested{"n2"}).check();
  EXPECT_THAT(passes(), IsEmpty());
}

TEST_F(RuntimeTest, APassIsRepeatedForAWakeButNotForItsOwnSends) {
  on_volume = [&](Pass<Volume>& pass) {
    pass.send(PassFailed{"a" + std::to_string(log.size())});
    pass.send(PassFailed{"b"});
    pass.handle.send(PassFailed{"c"}).check();
    if (log.size() == 1) kit.runtime().wake(volume);
    return Next::done();
  };
  kit.runtime().wake(volume);
  EXPECT_THAT(passes(), ElementsAre("v", "v"));
}

TEST_F(RuntimeTest, AConflictEndsThePassAndIsNoFailure) {
  on_volume = [&](Pass<Volume>& pass) {
    if (pass.data.node == "n1") std::jthread([&] { volume.send(Requested{"n2"}).check(); }).join();
    pass.send(Attached{pass.data.node, 7});
    log.emplace_back("attached " + pass.data.node);
    return Next::done();
  };
  volume.send(Requested{"n1"}).check();
  EXPECT_THAT(passes(), ElementsAre("v", "v", "attached n2"));
  EXPECT_THAT(kit.failures(), IsEmpty());
}

TEST_F(RuntimeTest, SendResultConflictsOnlyWithANewSpec) {
  on_volume = [&](Pass<Volume>& pass) {
    std::jthread([&] {
      if (log.size() == 1) volume.send(Requested{"n2"}).check();
      if (log.size() == 2) volume.send(PassFailed{"a heartbeat"}).check();
    }).join();
    if (pass.status.is_in("Attaching")) pass.send_result(Attached{pass.data.node, 7});
    return Next::done();
  };
  volume.send(Requested{"n1"}).check();
  EXPECT_THAT(passes(), ElementsAre("v", "v", "v"));
  EXPECT_THAT(volume, IsIn("Online"));
  EXPECT_EQ(kit.runtime().counters().conflicts, 1);
}

TEST_F(RuntimeTest, AnyChangeOfAChildWakesItsParent) {
  volume.link(pool).check();
  EXPECT_THAT(passes(), ElementsAre("v", "pool"));
  volume.send(PassFailed{"which leaves its summary as it was"}).check();
  EXPECT_THAT(passes(), ElementsAre("v", "pool"));
  volume.remove().check();
  EXPECT_THAT(passes(), ElementsAre("pool"));
}

TEST_F(RuntimeTest, BackoffDoublesPerResourceUpToItsLimitAndResets) {
  on_volume = [&](Pass<Volume>&) {
    return times.size() == 6 ? Next::after(1min) : Next::backoff();
  };
  kit.runtime().wake(volume);
  kit.advance(80s);
  EXPECT_THAT(times, ElementsAre(0s, 1s, 3s, 7s, 12s, 17s, 77s, 78s, 80s));
  passes();
  kit->create<Volume>("", "w");
  kit.advance(3s);
  EXPECT_THAT(log, ElementsAre("w", "w", "w"));
}

TEST_F(RuntimeTest, AChangeCutsADelayShort) {
  on_volume = [](Pass<Volume>& pass) {
    return pass.data.error.empty() ? Next::after(1h) : Next::done();
  };
  kit.runtime().wake(volume);
  kit.advance(90min);
  volume.send(PassFailed{"x"}).check();
  kit.advance(5h);
  EXPECT_THAT(times, ElementsAre(0h, 1h, 90min));
}

TEST_F(RuntimeTest, OnlyTheCommittedPartOfABatchWakesReconcilers) {
  const auto roll_back = [&] {
    volume.link(pool).check();
    throw std::range_error("roll back");
  };
  EXPECT_THROW(kit->batch(roll_back), std::range_error);
  EXPECT_THAT(passes(), IsEmpty());
  kit->batch([&] {
    kit->create<Volume>("", "w");
    EXPECT_THROW(kit->batch(roll_back), std::range_error);
  });
  EXPECT_THAT(passes(), ElementsAre("w"));
}

// The tape reuses the incarnation of the disk whose creation was rolled back.
TEST(Runtime, ARolledBackResourceDoesNotSendItsSuccessorToTheWrongReconciler) {
  TestKit kit(Rules::of<Volume>());
  kit.runtime().reconcile<Volume>({.kind = "Disk"}, [](Pass<Volume>& pass) {
    ADD_FAILURE() << "the reconciler of disks was given " << pass.name;
    return Next::done();
  });
  EXPECT_THROW(kit->create<Volume>(make_name("storage.example/Disk", "", "d"), PathLost{}),
               OutcomeError);
  kit->create<Volume>(make_name("storage.example/Tape", "", "t"));
  kit.run_until_idle();
}

TEST_F(RuntimeTest, ARestartReconcilesEveryResourceOnceAndResumesTimers) {
  volume.send(Requested{"n1"}).check();
  kit->create<Volume>("", "w");
  passes();
  kit.restart(10s);
  EXPECT_THAT(passes(), ElementsAre("v", "pool", "w"));
  kit.advance(1min);
  EXPECT_THAT(times, ElementsAre(30s));
  EXPECT_THAT(volume, IsIn("Stuck"));
}

TEST_F(RuntimeTest, AThrowIsReportedAndRetried) {
  on_volume = [&](Pass<Volume>& pass) {
    if (log.size() == 1) throw std::runtime_error("no route");
    if (log.size() == 2) pass.send(PathLost{});
    return Next::done();
  };
  kit.runtime().wake(volume);
  kit.advance(1min);
  EXPECT_THAT(times, ElementsAre(0s, 1s, 3s));
  ASSERT_EQ(kit.failures().size(), 2);
  EXPECT_EQ(to_string(kit.failures()[0].name), "Volume/v");
  EXPECT_THROW(std::rethrow_exception(kit.failures()[0].exception), std::runtime_error);
  EXPECT_EQ(kit.failures()[1].what, "refused: no row for PathLost in Detached, InSync");
  EXPECT_EQ(kit.failures()[1].in_a_row, 2);
}

TEST_F(RuntimeTest, RunUntilIdleNamesAResourceThatLoopsForever) {
  on_volume = [](Pass<Volume>&) { return Next::again(); };
  kit.runtime().wake(volume);
  EXPECT_THAT([&] { kit.run_until_idle(); },
              ThrowsMessage<UsageError>(HasSubstr("Volume/v has had")));
}

TEST_F(RuntimeTest, AKindHasOneReconciler) {
  const auto idle = [](auto&) { return Next::done(); };
  EXPECT_THAT([&] { kit.runtime().reconcile<Volume>(idle); },
              ThrowsMessage<UsageError>(HasSubstr("has a reconciler already")));
  EXPECT_THAT([&] { kit.runtime().reconcile<Ledger>(idle); },
              ThrowsMessage<UsageError>(HasSubstr("not among the engine's rules")));
}

TEST(TestKit, FindsAnImpureMachine) {
  TestKit kit(Rules::of<Ledger>());
  impure_input = 1;
  kit->create<Ledger>("", "books", ImpureRead{});
  EXPECT_THAT(kit.replay_differences(), IsEmpty());
  impure_input = 2;
  EXPECT_THAT(kit.replay_differences(),
              ElementsAre("record 3: balance of Ledger/books was 1, and replays as 2"));
}

TEST(TestKit, AMatcherThatFailsShowsTheStatus) {
  TestKit kit(Rules::of<Volume>());
  const Handle<Volume> volume =
      kit->create<Volume>("", "v", PassFailed{"no route"}, Requested{"n1"});
  const auto explain = [&](const testing::Matcher<Handle<Volume>>& matcher) {
    testing::StringMatchResultListener listener;
    EXPECT_FALSE(matcher.MatchAndExplain(volume, &listener));
    return testing::DescribeMatcher<Handle<Volume>>(matcher) + " | " + listener.str();
  };
  EXPECT_EQ(explain(HasCondition("Synced", false, "Paused")),
            "has Synced=False, whose reason is equal to \"Paused\" | which is in Attaching, "
            "Failing; health InProgress; generation 2; "
            "Ready=False (Pending) of an older generation; Synced=False (ReconcileError: \"no "
            "route\") of an older generation");
  EXPECT_THAT(explain(IsIn("Online")), HasSubstr("is in Online | which is in Attaching"));
  EXPECT_THAT(explain(HasCount("replicas", 0)), HasSubstr("has the count replicas"));
  EXPECT_THAT(explain(LacksCondition("Ready")), HasSubstr("has no Ready"));
  volume.remove().check();
  EXPECT_THAT(explain(IsIn("Attaching")), HasSubstr("which does not exist"));
}

}  // namespace
}  // namespace recount::test
