// Tests the calls that a host makes: batches, idempotency keys, lists, waits, history and
// subscriptions.

#include <random>

#include <recount/matchers.hpp>
#include <recount/test_kit.hpp>
#include <recount/upkeep.hpp>

#include "engine/core/write/engine_impl.hpp"
#include "tests/support/ledger.hpp"
#include "tests/support/scratch.hpp"
#include "tests/support/storage.hpp"

namespace recount::test {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::ThrowsMessage;

struct HostApi : testing::Test {
  template <class Kind>
  static std::vector<std::string> names_in(const std::vector<View<Kind>>& views) {
    std::vector<std::string> names;
    names.reserve(views.size());
    for (const View<Kind>& view : views) names.push_back(view.name.space + '/' + view.name.name);
    return names;
  }

  Handle<Volume> create_online(std::string_view space, std::string_view name) {
    return kit->create<Volume>(space, name, Requested{"n1"}, Attached{"n1", 7});
  }

  // Runs `work` in a batch, and then throws out of the batch.
  void roll_back(const std::function<void()>& work) {
    const auto work_then_throw = [&] {
      work();
      throw std::range_error("roll back");
    };
    EXPECT_THROW(kit->batch(work_then_throw), std::range_error);
  }

  void TearDown() override { EXPECT_THAT(kit.replay_differences(), IsEmpty()); }

  TestKit kit{Rules::of<Pool, Ledger>()};
  Handle<Pool> pool = kit->create<Pool>("team", "fast");
  Handle<Volume> volume = kit->create<Volume>("team", "data");
  Handle<Ledger> ledger = kit->create<Ledger>("", "books");
};

TEST_F(HostApi, ACreationWithEventsIsAllOrNothing) {
  EXPECT_THAT([&] { kit->create<Volume>("team", "a", Requested{"n1"}, Attached{"n2", 1}); },
              ThrowsMessage<OutcomeError>(HasSubstr("refused by is_requested_node")));
  EXPECT_FALSE(kit->find<Volume>("team", "a"));
  EXPECT_THAT(kit->ensure<Volume>("team", "a", Requested{"n1"}), IsIn("Attaching"));
  EXPECT_EQ(kit->ensure<Volume>("team", "a", Requested{"n2"}).data().node, "n1");
  EXPECT_THROW(kit->ensure<Pool>(make_name(Volume::kind, "team", "a")), OutcomeError);
}

TEST_F(HostApi, AKeyReturnsTheFirstOutcomeWhateverItWas) {
  const Outcome first = ledger.send(Entered{1}, {.key = "a"});
  EXPECT_EQ(ledger.send(Entered{3}, {.key = "b"}), Outcome::refused);
  ledger.send(Entered{2}).check();
  kit.restart();
  const Sequence head = kit->head();
  EXPECT_EQ(ledger.send(Entered{1}, {.key = "a"}).sequence, first.sequence);
  EXPECT_THAT(ledger.send(Entered{3}, {.key = "b"}).why, HasSubstr("is_next"));
  EXPECT_EQ(kit->head(), head);
  EXPECT_EQ(kit->counters().repeats, 2);
  EXPECT_EQ(ledger.version(), head);
}

TEST_F(HostApi, AKeyCannotBeReusedForADifferentSend) {
  volume.send(Requested{"n1"}, {.key = "a"}).check();
  const auto reuse =
      ThrowsMessage<UsageError>(HasSubstr("the key \"a\" was used for another send"));
  EXPECT_THAT([&] { volume.send(Requested{"n2"}, {.key = "a"}).check(); }, reuse);
  EXPECT_THAT([&] { volume.send(PassFailed{"n1"}, {.key = "a"}).check(); }, reuse);
  EXPECT_THAT([&] { kit->create<Volume>("", "b").send(Requested{"n1"}, {.key = "a"}).check(); },
              reuse);
}

TEST_F(HostApi, ARetryMayExpectANewerVersionUnlessTheFirstWasAConflict) {
  pool.send(Resized{2}, {.expected_version = pool.version(), .key = "a"}).check();
  EXPECT_EQ(pool.send(Resized{2}, {.expected_version = pool.version(), .key = "a"}),
            Outcome::applied);
  EXPECT_EQ(pool.send(Resized{3}, {.expected_version = Sequence{1}, .key = "b"}),
            Outcome::conflict);
  EXPECT_EQ(pool.send(Resized{3}, {.expected_version = Sequence{1}, .key = "b"}),
            Outcome::conflict);
  EXPECT_THROW(pool.send(Resized{3}, {.expected_version = pool.version(), .key = "b"}).check(),
               UsageError);
}

TEST_F(HostApi, AKeyLastsADayThroughSnapshots) {
  ledger.send(Entered{1}, {.key = "a"}).check();
  kit->snapshot();
  kit.restart(24h);
  EXPECT_EQ(ledger.send(Entered{1}, {.key = "a"}), Outcome::applied);
  kit.advance(1s);
  EXPECT_EQ(ledger.send(Entered{2}, {.key = "a"}), Outcome::applied);
  kit.restart();
  EXPECT_EQ(ledger.send(Entered{2}, {.key = "a"}), Outcome::applied);
  EXPECT_EQ(ledger.data().entries, 2);
}

TEST_F(HostApi, ARolledBackBatchExpiresNoKey) {
  const Scratch scratch;
  Time now = TestKit::start;
  Engine engine(scratch / "j", {.rules = Rules::of<Volume>(), .clock = [&] { return now; }});
  const auto one = engine.create<Volume>("", "one");
  one.send(PassFailed{"a"}, {.key = "a"}).check();
  now += 25h;
  std::optional<Handle<Volume>> rolled_back;
  EXPECT_THROW(engine.batch([&] {
    rolled_back = engine.create<Volume>("", "two");
    throw std::runtime_error("undo");
  }),
               std::runtime_error);
  engine.snapshot();
  EXPECT_NE(engine.create<Volume>("", "two"), rolled_back.value());
  engine.close();
  EXPECT_TRUE(verify(scratch / "j", Rules::of<Volume>()).is_sound());
}

// The rollback takes the journal's time back to within the lifetime of the first send's key.
TEST_F(HostApi, ARollbackRestoresAKeyThatTheBatchReused) {
  Time now = TestKit::start;
  Engine engine(journal::make_temp_store(),
                {.rules = Rules::of<Ledger>(), .clock = [&] { return now; }});
  const Handle<Ledger> books = engine.create<Ledger>("", "books");
  const Outcome first = books.send(Entered{1}, {.key = "a"});
  now += 25h;
  const auto reuse_key = [&] {
    books.send(Entered{2}, {.key = "a"}).check();
    throw std::range_error("roll back");
  };
  EXPECT_THROW(engine.batch(reuse_key), std::range_error);
  now -= 24h;
  EXPECT_EQ(books.send(Entered{1}, {.key = "a"}).sequence, first.sequence);
}

// A build that lacks an event in the catalog cannot open the journal, even if no record uses it.
TEST_F(HostApi, ARollbackLeavesNothingInTheCatalog) {
  const auto stored_catalog = [&] {
    return core::EngineImpl::of(kit.engine()).journal().catalog();
  };
  ledger.send(Entered{1}).check();
  const std::size_t entries = stored_catalog().size();
  roll_back([&] { volume.send(Requested{"n1"}).check(); });
  ledger.send(Entered{2}).check();
  EXPECT_EQ(stored_catalog().size(), entries);
  volume.send(Requested{"n1"}).check();
  kit.restart();
  EXPECT_THAT(volume, IsIn("Attaching"));
}

TEST_F(HostApi, ARollbackRestoresKeysVersionsAndResources) {
  const Sequence version = volume.version();
  std::optional<Handle<Volume>> rolled_back;
  roll_back([&] {
    rolled_back = create_online("team", "doomed");
    volume.send(Requested{"n1"}, {.key = "a"}).check();
    pool.remove().check();
  });
  EXPECT_THAT(rolled_back->history(), IsEmpty());
  const Handle<Volume> successor = kit->create<Volume>("team", "successor");
  ASSERT_EQ(successor.incarnation(), rolled_back->incarnation());
  EXPECT_EQ(rolled_back->send(Requested{"n1"}), Outcome::gone);
  EXPECT_THAT(rolled_back->history(), IsEmpty());
  EXPECT_EQ(volume.version(), version);
  EXPECT_EQ(kit->next_deadline(), std::nullopt);
  EXPECT_TRUE(pool.exists());
  EXPECT_EQ(volume.send(Requested{"n2"}, {.key = "a"}), Outcome::applied);
}

TEST_F(HostApi, AHandleFromARolledBackBatchDoesNotMatchItsSuccessor) {
  std::optional<Handle<Pool>> rolled_back;
  roll_back([&] { rolled_back = kit->create<Pool>("team", "doomed"); });
  const Handle<Pool> successor = kit->create<Pool>("team", "successor");
  volume.link(successor).check();
  EXPECT_EQ(volume.unlink(rolled_back.value()), Outcome::unchanged);
  EXPECT_EQ(volume.unlink(successor), Outcome::applied);
}

// A rollback frees its sequence numbers, so the next real change gets the same number as the change
// that was rolled back. A waiter must still see the real change as new.
TEST_F(HostApi, AWaitSeesAChangeThatReusesARolledBackSequence) {
  roll_back([&] { volume.send(PassFailed{"rolled back"}).check(); });
  const auto is_attaching = [&](const Status& status) {
    // The predicate runs without the engine's lock, so it can play the part of another thread.
    if (status.is_in("Detached")) volume.send(Requested{"n1"}).check();
    return status.is_in("Attaching");
  };
  EXPECT_EQ(volume.wait_until(is_attaching, 2s), Waited::met);
}

TEST_F(HostApi, AnInnerBatchRollsBackAlone) {
  kit->batch([&] {
    ledger.send(Entered{1}).check();
    roll_back([&] { ledger.send(Entered{2}).check(); });
    volume.send(Requested{"n1"}).check();
  });
  kit.restart();
  EXPECT_EQ(ledger.data().entries, 1);
  EXPECT_THAT(volume, IsIn("Attaching"));
}

TEST_F(HostApi, RandomBatchesRollBackCompletely) {
  std::mt19937 random(1);
  const auto random_change = [&] {
    const std::string name(1, static_cast<char>('a' + random() % 4));
    const Handle<Volume> any_volume = kit->ensure<Volume>("", name);
    const Handle<Pool> parent = kit->ensure<Pool>("", std::to_string(random() % 3));
    switch (random() % 9) {
      case 0: return any_volume.send(Requested{"n1"});
      case 1: return any_volume.send(Attached{"n1", 1});
      case 2: return any_volume.send(PassFailed{std::to_string(random() % 5)});
      case 3: return any_volume.link<Pool>(parent.name());
      case 4: return parent.link(pool);
      case 5: return any_volume.unlink(parent);
      case 6: return any_volume.remove();
      case 7: return parent.remove();
      default:
        return ledger.send(
            Scheduled{kit.now() - 1ns * (random() % 9), random() % 2 == 0 ? "throw" : ""});
    }
  };
  for (int round = 0; round < 300; ++round) {
    const std::tuple before{kit->digest(), kit->head(), kit->next_deadline()};
    roll_back([&] {
      for (auto steps = random() % 12; steps > 0; --steps) std::ignore = random_change();
    });
    ASSERT_EQ(std::tuple(kit->digest(), kit->head(), kit->next_deadline()), before) << round;
    kit->batch([&] { std::ignore = std::pair(random_change(), random_change()); });
    kit.advance(7s);
  }
}

TEST_F(HostApi, ABatchRefusesCallsThatWouldDeadlock) {
  const auto inside = [&](const std::function<void()>& work) {
    return [&, work] { kit->batch(work); };
  };
  const auto refusal = ThrowsMessage<UsageError>(HasSubstr("cannot be called inside a batch"));
  EXPECT_THAT(inside([&] { volume.post(PathLost{}); }), refusal);
  EXPECT_THAT(inside([&] { std::ignore = volume.wait_for("Ready", 1h); }), refusal);
  EXPECT_THAT(inside([&] { std::ignore = volume.history(); }), refusal);
  EXPECT_THAT(inside([&] { kit->flush(); }), refusal);
}

TEST_F(HostApi, ListsByKindNamespaceStateAndCondition) {
  create_online("team", "a");
  create_online("other", "a");
  kit->create<Volume>(make_name("disks.example/Disk", "team", "d"), PassFailed{"no"});
  EXPECT_THAT(names_in(kit->list<Volume>()),
              ElementsAre("team/d", "other/a", "team/a", "team/data"));
  EXPECT_THAT(names_in(kit->list<Volume>({.kind = "Disk"})), ElementsAre("team/d"));
  EXPECT_THAT(names_in(kit->list<Volume>({.name = "a"})), ElementsAre("other/a", "team/a"));
  EXPECT_THAT(names_in(kit->list<Volume>({.space = "team", .state = "Online"})),
              ElementsAre("team/a"));
  EXPECT_THAT(names_in(kit->list<Volume>({.state = "Failing"})), ElementsAre("team/d"));
  EXPECT_THAT(names_in(kit->list<Volume>({.condition = "Ready", .status = Truth::no})),
              ElementsAre("team/d", "team/data"));
  EXPECT_EQ(kit->list<Volume>({.condition = "Synced", .status = Truth::unknown}).size(), 3);
  EXPECT_THAT([&] { std::ignore = kit->list<Volume>({.state = "Onlin"}); },
              ThrowsMessage<UsageError>(HasSubstr("it has: Detached, InSync")));
}

TEST_F(HostApi, ListsParentsAndChildrenByKind) {
  const Handle<Pool> other = kit->create<Pool>("team", "other");
  create_online("team", "a").link(pool).check();
  volume.link(pool).check();
  volume.link<Pool>("team", "other").check();
  other.link(pool).check();
  EXPECT_THAT(names_in(pool.children<Volume>()), ElementsAre("team/data", "team/a"));
  EXPECT_TRUE(pool.children<Volume>().back().summary.ready);
  EXPECT_THAT(names_in(volume.parents<Pool>()), ElementsAre("team/fast", "team/other"));
  volume.unlink(other).check();
  EXPECT_THAT(names_in(volume.parents<Pool>()), ElementsAre("team/fast"));
}

TEST_F(HostApi, WaitForIgnoresAConditionOfAnOlderGeneration) {
  volume.send(PassFailed{"a"}).check();
  EXPECT_EQ(volume.wait_for("Synced", 0s, Truth::no), Waited::met);
  EXPECT_EQ(volume.wait_for("Synced", 1ms), Waited::timed_out);
  volume.send(Requested{"n1"}).check();
  kit.advance(1s);
  volume.send(PathLost{}).check();  // This event does not observe the spec.
  EXPECT_EQ(volume.wait_for("Synced", 1ms, Truth::no), Waited::timed_out);
  volume.send(PassFailed{"a"}).check();
  EXPECT_EQ(volume.wait_for("Synced", 0s, Truth::no), Waited::met);
  volume.remove().check();
  EXPECT_EQ(volume.wait_for("Synced", 1h), Waited::gone);
}

TEST_F(HostApi, AKindWithOnlySpecAndChildEventsIsAlwaysUpToDate) {
  create_online("team", "a").link(pool).check();
  create_online("team", "b").link(pool).check();
  pool.send(Resized{2}).check();
  EXPECT_EQ(pool.status().generation, 2);
  EXPECT_EQ(pool.wait_for("Ready", 0s), Waited::met);
}

TEST_F(HostApi, ReadsThePastAsOfARecordOrATime) {
  const Sequence requested = volume.send(Requested{"n1"}).sequence;
  EXPECT_THAT(kit->at(kit.now() + 1h).find<Volume>("team", "data"), IsIn("Stuck"));
  kit.advance(1min);
  kit->snapshot();
  volume.remove().check();
  EXPECT_THAT(kit->at(requested - 1).find<Volume>("team", "data"), IsIn("Detached"));
  EXPECT_EQ(kit->at(requested).find<Volume>("team", "data")->data.node, "n1");
  EXPECT_THAT(kit->at(TestKit::start + 29s).find<Volume>("team", "data"), IsIn("Attaching"));
  EXPECT_THAT(kit->at(TestKit::start + 30s).list<Volume>(), ElementsAre(IsIn("Stuck")));
  EXPECT_THAT(kit->at(kit.now()).list<Volume>(), IsEmpty());
  EXPECT_THAT(kit->at(TestKit::start - 1s).list<Pool>(), IsEmpty());
  EXPECT_THROW(std::ignore = kit->at(kit->head() + 1), UsageError);
}

TEST_F(HostApi, AHistoryHasEachStatusThatTheResourceHad) {
  volume.link(pool).check();
  volume.send(Requested{"n1"}).check();
  kit.advance(1min);
  ledger.send(Entered{1}).check();
  volume.send(Attached{"n1", 7}).check();
  const Status last = volume.status();
  volume.remove().check();
  kit->create<Volume>("team", "data");

  const std::vector<HistoryEntry> history = volume.history();
  ASSERT_EQ(history.size(), 6);
  EXPECT_EQ(history[1].type, RecordType::link);
  EXPECT_EQ(history[2].as<Requested>()->node, "n1");
  EXPECT_FALSE(history[2].as<Attached>());
  EXPECT_EQ(history[3].time, TestKit::start + 30s);
  EXPECT_EQ(history[3].event, "AttachTimeout");
  EXPECT_THAT(history[3], IsIn("Stuck"));
  EXPECT_EQ(history[4].status, last);
  EXPECT_THAT(history[5].status.states, IsEmpty());
  EXPECT_EQ(pool.history().at(2).transitions.at(0).child, volume.incarnation());
  EXPECT_EQ(pool.history().back().status, pool.status());
}

TEST_F(HostApi, ASubscriptionStartsAnywhereAndNamesRemovedResources) {
  const Sequence before = kit->head();
  kit->batch([&] {
    volume.link(pool).check();
    volume.send(Requested{"n1"}).check();
    volume.send(Attached{"n1", 7}).check();
  });
  volume.remove().check();
  Subscription records = kit->subscribe(before + 2);
  const JournalEntry attached = records.next().value();
  EXPECT_EQ(attached.sequence, before + 3);
  EXPECT_EQ(to_string(attached.name), "Volume/team/data");
  EXPECT_EQ(attached.event, "Attached");
  const auto ready =
      std::ranges::find(attached.transitions, "readyReplicas", &JournalEntry::Transition::field);
  ASSERT_NE(ready, attached.transitions.end());
  EXPECT_EQ(ready->name.name, "fast");
  EXPECT_EQ(std::get<std::int64_t>(ready->value), 1);
  EXPECT_EQ(records.next()->type, RecordType::remove);
  EXPECT_FALSE(records.next(1ms));
  ledger.send(Entered{1}).check();
  EXPECT_EQ(records.next()->as<Entered>()->number, 1);
  EXPECT_THROW(records.acknowledge(), UsageError);
  EXPECT_THROW(std::ignore = kit->subscribe(kit->head() + 1), UsageError);
}

TEST_F(HostApi, ACursorResumesAfterWhatWasAcknowledged) {
  const Sequence head = kit->head();
  {
    Subscription audit = kit->subscribe("audit");
    EXPECT_EQ(audit.next()->type, RecordType::ruleset);
    audit.acknowledge();
    EXPECT_EQ(audit.next()->sequence, Sequence{2});
    kit->subscribe("billing", head).acknowledge();
  }
  kit.restart();
  EXPECT_EQ(kit->head(), head);
  EXPECT_EQ(kit->subscribe("audit", head).next()->sequence, Sequence{2});
  kit->drop_cursor("audit");
  EXPECT_THAT(kit->cursors(), ElementsAre(testing::Pair("billing", head)));
}

TEST_F(HostApi, CountsTheOutcomesOfSends) {
  kit.restart();
  pool.send(Resized{2}).check();
  pool.send(Resized{2}).check();
  EXPECT_EQ(pool.send(Resized{3}, {.expected_version = Sequence{1}}), Outcome::conflict);
  EXPECT_EQ(volume.send(PathLost{}), Outcome::refused);
  create_online("team", "a");
  const Counters counters = kit->counters();
  EXPECT_EQ(std::tuple(counters.records, counters.syncs, counters.resources), std::tuple(4, 2, 4));
  EXPECT_EQ(std::tuple(counters.unchanged, counters.conflicts, counters.refusals),
            std::tuple(1, 1, 1));
  EXPECT_GT(counters.bytes, counters.records);
  EXPECT_GT(counters.sync_time, counters.slowest_sync);
}

}  // namespace
}  // namespace recount::test
