// Tests what an engine does when the system clock is wrong.

#include <gmock/gmock.h>

#include <recount/upkeep.hpp>

#include "engine/core/storage/clock_note.hpp"
#include "tests/support/host.hpp"
#include "tests/support/ledger.hpp"

namespace recount::test {
namespace {

using namespace std::chrono_literals;

// An engine that keeps 30 days of history, on system clocks that the test moves.
struct WrongClock : testing::Test {
  static constexpr Duration day = 24h;
  static constexpr Duration decade = 3650 * day;

  WrongClock() {
    reopen();
    write();
  }

  void reopen(Rules rules = Rules::of<Ledger>()) {
    engine.reset();
    engine.emplace(folder,
                   Engine::Options{.rules = std::move(rules), .retention = {.age = 30 * day}},
                   core::SystemClocks{[this] { return wall; }, [this] { return boot; }});
  }
  // Closes the engine, and opens it again with the system clock set forward.
  void reopen_after(Duration gap) {
    engine.reset();
    wall += gap;
    reopen();
  }
  // Like the timer thread, these two let the engine read the clock.
  void pass(Duration duration) {
    wall += duration;
    boot += duration;
    engine->tick();
  }
  void leap(Duration duration) {
    wall += duration;
    engine->tick();
  }

  Handle<Ledger> ledger() { return engine->ensure<Ledger>("", "l"); }
  void write(int count = 1) {
    engine->batch([&, handle = ledger()] {
      for (int done = 0; done < count; ++done) handle.send(Entered{++entries}).check();
    });
  }
  // Writes enough records for a prune to be worthwhile.
  void write_history() {
    write(10'000);
    engine->snapshot();
    pass(2h);
    write(5000);
  }
  bool prunes() {
    write();
    engine->snapshot();
    return engine->base() != Sequence::none;
  }
  Time offline_age_limit() {
    engine.reset();
    return core::offline_age_limit(*journal::Journal::open(folder, journal::Access::read),
                                   {wall, boot});
  }

  Scratch scratch;
  std::string folder = scratch / "j";
  Time wall = start;
  Duration boot = 5h;
  std::int64_t entries = 0;
  std::optional<Engine> engine;
};

TEST_F(WrongClock, FollowsSmallStepsAndASuspendAtOnce) {
  for (const Duration step : {Duration(200ms), Duration(3s), Duration(-2s), Duration(4s)}) {
    pass(1min);
    leap(step);
    EXPECT_EQ(engine->now(), wall);
  }
  pass(400 * day);
  EXPECT_EQ(engine->now(), wall);
  EXPECT_EQ(engine->skew(), 0s);
}

TEST_F(WrongClock, ALeapThatGoesBackLeavesNoTrace) {
  ledger().send(Scheduled{start + day}, {.key = "k"}).check();
  leap(decade);
  pass(9min);
  write();
  EXPECT_EQ(engine->now(), start + 9min);
  EXPECT_EQ(engine->skew(), -decade);
  leap(-decade);
  pass(1h);
  EXPECT_EQ(engine->now(), wall);
  EXPECT_EQ(ledger().data().balance, 0);
  ledger().send(Scheduled{start + day}, {.key = "k"}).check();
  EXPECT_EQ(engine->counters().repeats, 1);
}

TEST_F(WrongClock, FiresTimersDuringALeapAndFollowsItAfterTenMinutes) {
  ledger().send(Scheduled{start + 1min}).check();
  leap(day);
  EXPECT_EQ(ledger().data().balance, 0);
  pass(10min - 1s);
  EXPECT_EQ(ledger().data().balance, 1);
  EXPECT_EQ(engine->now(), wall - day);
  pass(1s);
  EXPECT_EQ(engine->now(), wall);
}

TEST_F(WrongClock, ASecondLeapStartsTheWaitAgain) {
  leap(day);
  pass(6min);
  leap(day);
  pass(6min);
  EXPECT_EQ(engine->now(), start + 12min);
  pass(4min);
  EXPECT_EQ(engine->now(), wall);
}

TEST_F(WrongClock, ReturnsAtOnceFromABriefLeapBackwards) {
  pass(5h);
  leap(-3h);
  leap(3h);
  EXPECT_EQ(engine->now(), wall);
}

TEST_F(WrongClock, AGapOfUpToAYearIsDowntime) {
  ledger().send(Scheduled{start + day}).check();
  reopen_after(360 * day);
  EXPECT_EQ(engine->now(), wall);
  EXPECT_EQ(ledger().data().balance, 1);
}

TEST_F(WrongClock, ALongerGapIsALeap) {
  ledger().send(Scheduled{start + day}).check();
  const Sequence head = engine->head();
  reopen_after(decade);
  pass(9min);
  EXPECT_EQ(engine->now(), start + 9min);
  EXPECT_EQ(engine->head(), head);
  pass(1min);
  EXPECT_EQ(engine->now(), wall);
  EXPECT_EQ(ledger().data().balance, 1);
}

TEST_F(WrongClock, ASecondOpenConfirmsALongGapOnlyIfItAgrees) {
  reopen_after(2 * decade);
  reopen_after(-decade);
  EXPECT_EQ(engine->now(), start);
  reopen_after(2 * decade);
  EXPECT_EQ(engine->now(), start);
  write();
  reopen_after(7 * day);
  EXPECT_EQ(engine->now(), wall);
}

TEST_F(WrongClock, ARefusedOpenConfirmsNothing) {
  engine.reset();
  wall += decade;
  const auto before = scratch.contents();
  EXPECT_THROW(reopen(Rules()), VersionError);
  EXPECT_EQ(scratch.contents(), before);
  reopen();
  EXPECT_EQ(engine->now(), start);
}

TEST_F(WrongClock, AClockThatCameBackMustBeConfirmedAfresh) {
  reopen_after(decade);
  leap(-decade);
  reopen_after(decade);
  EXPECT_EQ(engine->now(), start);
}

TEST_F(WrongClock, ARestartDuringALeapIsOnlyTheFirstOpen) {
  leap(decade);
  pass(1min);
  write();
  reopen();
  EXPECT_EQ(engine->now(), start + 1min);
}

TEST_F(WrongClock, ALeapPrunesNothingForAnHour) {
  write_history();
  leap(decade);
  pass(59min);
  EXPECT_FALSE(prunes());
  pass(1min);
  EXPECT_TRUE(prunes());
}

TEST_F(WrongClock, ARestartNeitherShortensNorExtendsTheHour) {
  write_history();
  reopen_after(100 * day);
  for (int restart = 0; restart < 5; ++restart) {
    pass(11min);
    EXPECT_FALSE(prunes());
    reopen();
  }
  pass(5min);
  EXPECT_TRUE(prunes());
}

TEST_F(WrongClock, ASecondGapDoesNotProveTheFirst) {
  write_history();
  reopen_after(100 * day);
  EXPECT_FALSE(prunes());
  reopen_after(day);
  pass(59min);
  EXPECT_FALSE(prunes());
  pass(1min);
  EXPECT_TRUE(prunes());
}

TEST_F(WrongClock, AHostThatNeverRunsForAnHourStillPrunes) {
  write_history();
  reopen_after(100 * day);
  EXPECT_FALSE(prunes());
  engine.reset();
  boot = 1min;
  reopen_after(day);
  EXPECT_TRUE(prunes());
}

TEST_F(WrongClock, ARestartDoesNotHoldBackWhatWasOldAnyway) {
  write_history();
  pass(31 * day);
  write();
  reopen_after(1min);
  EXPECT_TRUE(prunes());
}

TEST_F(WrongClock, PrunesNothingByAgeWhileTheJournalIsAhead) {
  write_history();
  leap(decade);
  pass(10min);
  write();
  leap(-decade);
  pass(40 * day);
  EXPECT_FALSE(prunes());
  EXPECT_EQ(engine->skew(), decade);
  reopen();
  pass(2h);
  EXPECT_FALSE(prunes());
  EXPECT_EQ(offline_age_limit(), Time::min());
}

TEST_F(WrongClock, TheWaitAlsoHoldsForAnOfflinePruneOfABackup) {
  write_history();
  reopen_after(100 * day);
  write();
  std::ignore = backup(folder, scratch / "copy");
  folder = scratch / "copy";
  EXPECT_EQ(offline_age_limit(), start + 2h);
  wall += 1h;
  boot += 1h;
  EXPECT_EQ(offline_age_limit(), wall - 1h);
}

TEST_F(WrongClock, AnOfflinePruneSaysThatTheJournalIsAhead) {
  write_history();
  wall = std::chrono::sys_days(std::chrono::year(2200) / 1 / 1);
  leap(0s);
  pass(10min);
  write();
  engine.reset();
  const PruneOptions options{.retention = {.age = 30 * day}, .rules = Rules::of<Ledger>()};
  const Pruning held = prune(folder, options);
  EXPECT_EQ(held.base, Sequence::none);
  EXPECT_THAT(held.held_by, testing::HasSubstr("ahead of the system clock"));

  Engine(folder, {.rules = Rules::of<Ledger>(), .clock = [this] { return wall; }}).close();
  EXPECT_NE(prune(folder, options).base, Sequence::none);
}

TEST_F(WrongClock, RepairTakesTheNoteForNoCursor) {
  std::ignore = engine->subscribe("billing");
  const auto cursors = engine->cursors();
  engine.reset();
  EXPECT_FALSE(repair(folder, scratch / "new").lost_cursors);
  folder = scratch / "new";
  reopen_after(decade);
  EXPECT_EQ(engine->cursors(), cursors);
  EXPECT_EQ(engine->now(), start);
}

TEST(GivenClock, IsTrusted) {
  Host host(Rules::of<Ledger>());
  host.advance(3650 * 24h);
  EXPECT_EQ(host->now(), host.now);
  host.now += 3650 * 24h;
  host.reopen(Rules::of<Ledger>());
  EXPECT_EQ(host->now(), host.now);
}

}  // namespace
}  // namespace recount::test
