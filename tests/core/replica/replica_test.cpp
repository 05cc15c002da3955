// Replicas with their own threads and real caches, on a database in memory. It is a part of
// `thread_tests`, so ThreadSanitizer runs it too.

#include <atomic>
#include <future>
#include <list>
#include <set>
#include <thread>

#include <gmock/gmock.h>

#include <recount/partitioned_replica.hpp>
#include <recount/runtime.hpp>
#include <recount/upkeep.hpp>

#include "engine/core/replica/placement.hpp"
#include "tests/support/ledger.hpp"
#include "tests/support/memory_database.hpp"
#include "tests/support/program.hpp"
#include "tests/support/storage.hpp"

namespace recount::test {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;
using testing::ThrowsMessage;
using Fate = MemoryDatabase::Fate;

class Replicas : public testing::Test {
 protected:
  static Engine::Options engine_options() { return {.rules = Rules::of<Ledger, Pool>()}; }

  // Only this journal's connections feel `is_cut_off`.
  SharedJournal unreliable_journal() {
    return database.journal("doors", {.before = [this](std::string_view) {
                              return is_cut_off ? Fate::is_lost : Fate::succeeds;
                            }});
  }
  Replica& start(const std::string& name, Duration lease = 1h,
                 const std::optional<SharedJournal>& journal = {},
                 Engine::Options options = engine_options()) {
    return replicas.emplace_back(
        scratch / name, journal.value_or(shared), std::move(options),
        Replica::Options{.name = name, .lease = lease, .create = true, .address = name + ":80"});
  }
  static std::future<std::optional<Term>> follow(Replica& replica) {
    auto term = std::async(std::launch::async, [&replica] { return replica.lead(); });
    EXPECT_TRUE(eventually([&] { return replica.status().is_ready; }));
    return term;
  }

  Scratch scratch;
  MemoryDatabase database;
  SharedJournal shared = database.journal("doors");
  std::atomic<bool> is_cut_off = false;
  std::list<Replica> replicas;
};

TEST_F(Replicas, KeysCursorsTimersAndPostsCarryOverAHandover) {
  std::atomic<Time> now = Time(std::chrono::sys_days(std::chrono::year(2026) / 1 / 1));
  Engine::Options options = engine_options();
  options.clock = [&] { return now.load(); };
  std::optional<Term> first = start("a", 1h, shared, options).lead();
  Replica& standby = start("b", 1h, shared, options);
  auto next = follow(standby);
  EXPECT_EQ(standby.status().leader, LeaderInfo("a", "a:80", 1));
  EXPECT_FALSE(standby.with_engine([](Engine&) { ADD_FAILURE(); }));

  const Handle<Ledger> ledger =
      first->engine().create<Ledger>("", "main", Scheduled{now.load() + 1min});
  const Sequence keyed = ledger.send(Entered{1}, {.key = "one"}).sequence;
  std::ignore = first->engine().subscribe("reader", keyed);
  ledger.post(Entered{2});
  first.reset();

  const Term second = next.get().value();
  Engine& engine = second.engine();
  const Handle<Ledger> carried = engine.find<Ledger>("", "main").value();
  EXPECT_EQ(second.epoch(), 2);
  EXPECT_EQ(carried.send(Entered{1}, {.key = "one"}).sequence, keyed);
  EXPECT_EQ(engine.cursors().at("reader"), keyed);
  now = now.load() + 2min;
  engine.tick();
  EXPECT_EQ(std::pair(carried.data().entries, carried.data().balance), std::pair(2L, 1L));
  EXPECT_EQ(engine.at(keyed).find<Ledger>("", "main").value().data.entries, 1);
  EXPECT_EQ(verify(shared, options.rules).digest, engine.digest());
}

TEST_F(Replicas, TheLogAndTheMetricsShowATakeover) {
  const auto takeovers = std::make_shared<std::atomic<int>>(0);
  Engine::Options options = engine_options();
  options.log = [takeovers](const LogMessage& message) {
    if (message.event == "takeover") ++*takeovers;
  };
  std::optional<Term> first = start("a").lead();
  Replica& standby = start("b", 1h, shared, options);
  auto next = follow(standby);
  EXPECT_THAT(standby.metrics().text(), HasSubstr("\nrecount_replica_leader 0\n"));
  first.reset();
  const Term second = next.get().value();
  EXPECT_EQ(*takeovers, 1);
  for (const char* line : {"\nrecount_replica_leader 1\n", "\nrecount_engine_up 1\n"})
    EXPECT_THAT(standby.metrics().text(), HasSubstr(line));
}

TEST_F(Replicas, ManySendersLoseNothingWhileAWarmStandbyFollowsAndBothPrune) {
  Engine::Options options = engine_options();
  options.snapshot_interval = 1000;
  options.retention.bytes = 20'000;
  std::optional<Term> first = start("a", 1h, shared, options).lead();
  auto next = follow(start("b", 1h, shared, options));
  std::vector<std::future<void>> senders(4);
  for (int number = 0; std::future<void> & sender : senders) {
    sender = std::async(std::launch::async,
                        [ledger = first->engine().create<Ledger>("", std::to_string(number++))] {
                          for (int entry = 1; entry <= 1500; ++entry)
                            ledger.send(Entered{entry}).check();
                        });
  }
  for (std::future<void>& sender : senders) sender.get();
  first->engine().snapshot();
  const std::string digest = first->engine().digest();
  const Sequence base = first->engine().base();
  EXPECT_GT(base, Sequence{3000});
  first.reset();
  const Term second = next.get().value();
  EXPECT_EQ(second.engine().digest(), digest);
  EXPECT_GE(second.engine().base(), base);
}

TEST_F(Replicas, ADeposedLeaderServesNothingAndStopsItsPasses) {
  Replica& replica = start("a", 2s, unreliable_journal());
  const Term term = replica.lead().value();
  Engine& engine = term.engine();
  const Handle<Ledger> ledger = engine.create<Ledger>("", "first");
  engine.create<Ledger>("", "second");
  Subscription subscription = engine.subscribe(engine.head());
  std::atomic<int> began = 0;
  Runtime runtime(engine, {.on_failure = [](const Runtime::Failure& failure) {
                    ADD_FAILURE() << failure.what;
                  }});
  runtime.reconcile<Ledger>([&](Pass<Ledger>& pass) {
    ++began;
    EXPECT_TRUE(eventually([&] { return pass.stop.stop_requested(); }));
    pass.send(Entered{1});
    return Next::done();
  });
  runtime.start();
  ASSERT_TRUE(eventually([&] { return began == 1; }));

  is_cut_off = true;
  auto reader = std::async(std::launch::async, [&] { std::ignore = subscription.next(1h); });
  auto waiter = std::async(std::launch::async, [&] { std::ignore = ledger.wait_for("Never", 1h); });
  EXPECT_THAT([&] { std::ignore = ledger.send(Entered{1}); },
              ThrowsMessage<Deposed>(
                  HasSubstr("its lease ran out after this error: the database is away")));
  term.wait();
  is_cut_off = false;
  EXPECT_THROW(reader.get(), Deposed);
  EXPECT_THROW(waiter.get(), Deposed);
  EXPECT_THROW(std::ignore = ledger.data(), Deposed);
  EXPECT_THROW(std::ignore = ledger.history(), Deposed);
  EXPECT_THROW(std::ignore = ledger.send(Entered{7}), Deposed);
  EXPECT_THROW(std::ignore = engine.list<Ledger>(), Deposed);
  EXPECT_THROW(std::ignore = engine.at(Sequence{1}), Deposed);
  EXPECT_THROW(std::ignore = engine.cursors(), Deposed);
  EXPECT_THROW(engine.drop_cursor("reader"), Deposed);
  EXPECT_FALSE(replica.with_engine([](Engine&) {}));
  EXPECT_THAT(replica.status().problem, HasSubstr("no longer leads"));
  ASSERT_TRUE(eventually([&] { return runtime.counters().passes == 1; }));
  runtime.stop();
  runtime.run_until_idle();
  EXPECT_EQ(began, 1);
}

TEST_F(Replicas, AHandoverEndsTheCallsOfOtherThreads) {
  Replica& replica = start("a");
  std::optional<Term> term = replica.lead();
  EXPECT_THROW(std::ignore = replica.lead(), UsageError);
  std::promise<void> is_inside;
  auto request = std::async(std::launch::async, [&] {
    return replica.with_engine([&](Engine& engine) {
      Subscription subscription = engine.subscribe(engine.head());
      is_inside.set_value();
      std::ignore = subscription.next(1h);
    });
  });
  is_inside.get_future().wait();
  term.reset();
  EXPECT_THROW(request.get(), Deposed);
  EXPECT_EQ(replica.status().problem, "");
  EXPECT_EQ(replica.lead().value().epoch(), 2);
}

TEST_F(Replicas, AStandbyWhoseRulesLackAMachineIsNotReady) {
  std::optional<Term> term = start("a").lead();
  term->engine().create<Volume>("", "disk");
  term.reset();
  Replica& lacking = start("b", 1h, shared, {.rules = Rules::of<Ledger>()});
  const std::jthread follower(
      [&](const std::stop_token& stop) { EXPECT_FALSE(lacking.lead(stop)); });
  ASSERT_TRUE(eventually([&] { return !lacking.status().problem.empty(); }));
  EXPECT_THAT(lacking.status().problem, HasSubstr("storage.example/Volume"));
  EXPECT_FALSE(lacking.status().is_ready);
  EXPECT_EQ(info(shared).epoch, 1);
}

TEST_F(Replicas, AStandbyUnderOtherRulesChecksEachNewSnapshot) {
  const Term term = start("a", 2s).lead().value();
  Replica& lacking = start("b", 2s, shared, {.rules = Rules::of<Ledger>()});
  const std::jthread follower(
      [&](const std::stop_token& stop) { EXPECT_FALSE(lacking.lead(stop)); });
  ASSERT_TRUE(eventually([&] { return lacking.status().is_ready; }));
  term.engine().create<Volume>("", "disk");
  EXPECT_TRUE(
      eventually([&] { return lacking.status().problem.find("Volume") != std::string::npos; }));
  EXPECT_FALSE(lacking.status().is_ready);
}

TEST_F(Replicas, AnOldSnapshotDoesNotMakeAStandbyUnderOtherRulesReady) {
  const Term term = start("a").lead().value();
  term.engine().snapshot();
  term.engine().create<Volume>("", "disk");
  term.engine().create<Ledger>("", "later");
  Replica& lacking = start("b", 1h, shared, {.rules = Rules::of<Ledger>()});
  const std::jthread follower(
      [&](const std::stop_token& stop) { EXPECT_FALSE(lacking.lead(stop)); });
  EXPECT_TRUE(eventually([&] {
    const Replica::Status status = lacking.status();
    EXPECT_FALSE(status.is_ready);
    return !status.problem.empty();
  }));
}

TEST_F(Replicas, AnUnconfirmedLastEntryReachesABackupButNoStandby) {
  const Term term = start("a").lead().value();
  term.engine().create<Ledger>("", "main");
  MemoryDatabase other;
  MemoryDatabase::Logs logs = database.backup();
  logs.at("doors").row.confirmed = {};
  other.restore(logs);
  EXPECT_EQ(backup(other.journal("doors"), scratch / "backup").head, Sequence{2});
  Replica standby(scratch / "b", other.journal("doors"), engine_options(), {.name = "b"});
  const std::jthread follower(
      [&](const std::stop_token& stop) { EXPECT_FALSE(standby.lead(stop)); });
  ASSERT_TRUE(eventually([&] { return standby.status().is_ready; }));
  EXPECT_EQ(standby.status().lag, 1);
}

TEST_F(Replicas, OnlyAReplicaChangesACache) {
  std::ignore = start("a").lead();
  replicas.clear();
  const std::string cache = scratch / "a";
  const auto before = scratch.contents();
  EXPECT_THROW(Engine(cache, engine_options()), WrongJournal);
  EXPECT_THROW(prune(cache, {.through = Sequence{1}}), WrongJournal);
  EXPECT_THROW(checkpoint(cache, engine_options().rules), WrongJournal);
  EXPECT_THROW(repair(cache, scratch / "repaired"), WrongJournal);
  EXPECT_EQ(scratch.contents(), before);
  backup(cache, scratch / "plain");
  EXPECT_EQ(Engine(scratch / "plain", engine_options()).head(), Sequence{1});
}

TEST_F(Replicas, BadOptionsAndFoldersAreRefusedBeforeTheJournalIsCreated) {
  EXPECT_THAT([&] { start("a", 1h, shared, {.sync = false}); },
              ThrowsMessage<UsageError>(HasSubstr("sync = false")));
  EXPECT_THAT([&] { start("a", 1ms); }, ThrowsMessage<UsageError>(HasSubstr("lease")));
  EXPECT_THAT([&] { start(""); }, ThrowsMessage<UsageError>(HasSubstr("name")));
  std::filesystem::create_directory(scratch / "home");
  std::ignore = scratch.write("home/notes.txt", "mine");
  EXPECT_THAT([&] { start("home"); }, ThrowsMessage<NotAJournal>(HasSubstr("notes.txt")));
  EXPECT_THAT(database.backup(), testing::IsEmpty());
}

TEST_F(Replicas, ReplicasWithRoomForFewPartitionsStillLeadThemAll) {
  std::atomic<int> terms = 0;
  std::atomic<bool> is_shortfall_reported = false;
  const auto on_problem = [&](const std::string& problem) {
    if (problem.find("most_partitions") != std::string::npos) is_shortfall_reported = true;
  };
  std::list<PartitionedReplica> members;
  std::list<std::jthread> threads;
  const auto add_member = [&](const std::string& name) {
    PartitionedReplica& member = members.emplace_back(
        scratch / name, shared, engine_options(),
        Replica::Options{.name = name, .lease = 2s, .create = true, .on_problem = on_problem},
        PartitionedReplica::Options{.partitions = 4, .most_partitions = 2});
    EXPECT_FALSE(member.is_ready());
    threads.emplace_back([&member, &terms](const std::stop_token& stop) {
      member.run(stop, [&](std::uint32_t /*partition*/, Term& term) {
        ++terms;
        term.wait();
        --terms;
      });
    });
  };
  add_member("a");
  ASSERT_TRUE(eventually([&] { return terms == 2; }));
  EXPECT_TRUE(is_shortfall_reported);
  add_member("b");
  ASSERT_TRUE(eventually([&] { return members.back().is_ready(); }));
  ASSERT_TRUE(eventually([&] { return terms == 4; }));
  for (const PartitionedReplica& member : members) EXPECT_EQ(member.status().size(), 2);
  EXPECT_TRUE(eventually([&] {
    return std::ranges::count_if(members, [](auto& member) {
             return member.with_engine("shop", [](Engine&) {});
           }) == 1;
  }));
}

TEST_F(Replicas, AnExceptionOfAPartitionEndsTheRunAndHandsOverTheRest) {
  PartitionedReplica replica(scratch / "a", shared, engine_options(),
                             {.name = "a", .lease = 1s, .create = true}, {.partitions = 2});
  const auto lead = [](std::uint32_t partition, Term& term) {
    partition == 0 ? term.wait() : throw std::range_error("mine");
  };
  EXPECT_THROW(replica.run({}, lead), std::range_error);
  for (const auto& [name, log] : database.backup()) EXPECT_EQ(log.row.holder, "") << name;
}

// The values are those of `xxhsum -H3`. A change would send every key to another journal.
TEST(Placement, AKeysPartitionIsItsHashModuloTheirNumber) {
  EXPECT_EQ(partition_of("", 4096), 0x2d06800538d394c2 % 4096);
  EXPECT_EQ(partition_of("abc", 1000), 0x78af5f94892f3950 % 1000);
}

TEST(Placement, LeadersAreEvenAndFewMoveWhenAReplicaJoins) {
  std::vector<std::string> names;
  std::vector<std::vector<std::string>> before;
  for (char name = 'a'; name <= 'l'; ++name) {
    names.emplace_back(1, name);
    const auto placed = core::place_partitions(128, names, 1);
    std::map<std::string, std::size_t> led;
    std::size_t moved = 0;
    for (std::size_t partition = 0; partition < placed.size(); ++partition) {
      EXPECT_EQ(std::set(placed[partition].begin(), placed[partition].end()).size(),
                std::min<std::size_t>(2, names.size()));
      ++led[placed[partition].front()];
      moved += !before.empty() && before[partition].front() != placed[partition].front() ? 1U : 0U;
    }
    for (const std::string& replica : names) EXPECT_LE(led[replica] - 128 / names.size(), 1);
    EXPECT_LE(moved, 2 * (128 / names.size() + 1));
    before = placed;
  }
}

}  // namespace
}  // namespace recount::test
