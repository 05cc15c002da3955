// Tests that use an engine from many threads. `./dev threads` also runs them under ThreadSanitizer.

#include <future>
#include <set>
#include <thread>
#include <utility>

#include <recount/matchers.hpp>
#include <recount/runtime.hpp>
#include <recount/upkeep.hpp>

#include "tests/support/gated_store.hpp"
#include "tests/support/hosting.hpp"
#include "tests/support/ledger.hpp"
#include "tests/support/storage.hpp"

namespace recount::test {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr Duration long_wait = 60s;

Engine::Options options() { return {.rules = Rules::of<Pool, Ledger>(), .snapshot_interval = 500}; }

void on_threads(int count, const std::function<void(int)>& work) {
  std::vector<std::jthread> threads;
  threads.reserve(static_cast<std::size_t>(count));
  for (int index = 0; index < count; ++index) threads.emplace_back(work, index);
}

// Eight groups of four threads. Each group has a ledger, which one thread sends to, one reads, one
// waits for and one subscribes to.
class MixedLoad {
 public:
  static constexpr int groups = 8;
  static constexpr int rounds = 60;

  explicit MixedLoad(Engine& engine) : engine_(&engine), pool_(engine.create<Pool>("", "all")) {
    for (int group = 0; group < groups; ++group) {
      ledgers_.push_back(engine.create<Ledger>("", std::to_string(group)));
    }
  }

  void run_thread(int thread) {
    constexpr std::array roles{&MixedLoad::send, &MixedLoad::read, &MixedLoad::wait,
                               &MixedLoad::subscribe};
    (this->*roles.at(static_cast<std::size_t>(thread / groups)))(
        ledgers_.at(static_cast<std::size_t>(thread % groups)));
  }

 private:
  void send(const Handle<Ledger>& ledger) {
    const std::string name = ledger.name().name;
    for (int round = 1; round <= rounds; ++round) {
      const Handle<Volume> volume = engine_->create<Volume>("", name, Requested{"n1"});
      volume.link(pool_).check();
      const PendingOutcome attached = volume.post(Attached{"n1", 1});
      ledger.send(Entered{round}, {.key = name + '/' + std::to_string(round)}).check();
      EXPECT_TRUE(attached.is_durable());
      EXPECT_THROW(engine_->create<Volume>("", name + '+', PathLost{}), OutcomeError);
      volume.remove().check();
    }
    ledger.send(Scheduled{engine_->now() + 5ms}).check();
  }

  void read(const Handle<Ledger>& ledger) {
    for (std::int64_t entries = 0; entries < rounds; std::this_thread::sleep_for(5ms)) {
      const View<Ledger> view = ledger.view().value();
      ASSERT_GE(view.data.entries, std::exchange(entries, view.data.entries));
      EXPECT_EQ(engine_->at(view.version).find<Ledger>("", view.name.name)->data.entries, entries);
      EXPECT_GE(ledger.history().size(), entries);
      EXPECT_LE(engine_->list<Volume>().size(), groups);
      EXPECT_LE(engine_->counters().resources, 2 * groups + 1);
    }
  }

  void wait(const Handle<Ledger>& ledger) {
    const auto was_paid = [](const Status& status) { return status.count("balance") == 1; };
    EXPECT_EQ(ledger.wait_until(was_paid, 5 * long_wait), Waited::met);
    EXPECT_THAT(pool_, HasCount("replicas", testing::Le(groups)));
  }

  void subscribe(const Handle<Ledger>& ledger) {
    Subscription subscription = engine_->subscribe(ledger.name().name);
    Sequence last{};
    for (std::int64_t entries = 0; entries < rounds;) {
      const JournalEntry entry = subscription.next(long_wait).value();
      ASSERT_EQ(entry.sequence, last + 1);
      last = entry.sequence;
      if (entry.incarnation != ledger.incarnation() || !entry.as<Entered>()) continue;
      ASSERT_EQ(entry.as<Entered>()->number, ++entries);
      if (entries % 20 == 0) subscription.acknowledge();
    }
  }

  Engine* engine_;
  Handle<Pool> pool_;
  std::vector<Handle<Ledger>> ledgers_;
};

TEST(Threads, ThirtyTwoSendReadWaitAndSubscribe) {
  const Scratch scratch;
  std::string digest;
  {
    Engine engine(scratch.path(), options());
    MixedLoad load(engine);
    on_threads(4 * MixedLoad::groups, [&](int thread) { load.run_thread(thread); });
    digest = engine.digest();
  }
  Engine reopened(scratch.path(), options());
  EXPECT_EQ(reopened.digest(), digest);
  EXPECT_EQ(reopened.cursors().size(), MixedLoad::groups);
}

// A reader that races with a prune gets either the right answer or PrunedError.
TEST(Threads, PruningRunsBesideReaders) {
  const Scratch scratch;
  Engine::Options bounded = options();
  bounded.retention = {.bytes = 20'000};
  Engine engine(scratch.path(), bounded);
  const Handle<Ledger> ledger = engine.create<Ledger>("", "books");
  ledger.send(Entered{1}).check();
  const Sequence first = engine.head();
  // Every later record is one more entry.
  const auto entries_at = [first](Sequence sequence) {
    return static_cast<std::int64_t>(sequence - first) + 1;
  };

  const auto read_the_past = [&] {
    const Sequence oldest = std::max(engine.base(), first);
    EXPECT_EQ(engine.at(oldest).find<Ledger>("", "books")->data.entries, entries_at(oldest));
  };
  const auto read_the_history = [&] {
    const std::vector<HistoryEntry> history = ledger.history();
    for (std::size_t index = 1; index < history.size(); ++index)
      ASSERT_EQ(history[index].sequence, history[index - 1].sequence + 1);
  };
  const auto read_from_the_base = [&] {
    Sequence last = engine.base();
    Subscription subscription = engine.subscribe(last);
    for (int left = 2000; left > 0; --left) {
      const std::optional<JournalEntry> entry = subscription.next();
      if (!entry) break;
      ASSERT_EQ(entry->sequence, last + 1);
      last = entry->sequence;
      if (const auto entered = entry->as<Entered>()) {
        ASSERT_EQ(entered->number, entries_at(last));
      }
    }
  };

  const std::array<std::function<void()>, 3> reads{read_the_past, read_the_history,
                                                   read_from_the_base};
  std::array<std::atomic<int>, reads.size()> answers{};
  std::vector<std::jthread> readers;
  readers.reserve(reads.size());
  for (std::size_t reader = 0; reader < reads.size(); ++reader) {
    readers.emplace_back([&, reader](const std::stop_token& stop) {
      for (; !stop.stop_requested(); std::this_thread::sleep_for(5ms)) {
        try {
          reads.at(reader)();
          if (engine.base() != Sequence::none) ++answers.at(reader);
        } catch (const PrunedError&) {
          EXPECT_NE(engine.base(), Sequence::none);
        }
      }
    });
  }

  std::set<Sequence> bases;
  std::int64_t entries = 1;
  EXPECT_TRUE(eventually([&] {
    engine.batch([&] {
      for (int left = 200; left > 0; --left) ledger.send(Entered{++entries}).check();
    });
    bases.insert(engine.base());
    return bases.size() > 4 && std::ranges::all_of(answers, [](auto& count) { return count > 0; });
  }));
  readers.clear();
  EXPECT_EQ(ledger.data().entries, entries);
}

TEST(Threads, RacingSendersWithAnExpectedVersionLoseNoUpdate) {
  const Scratch scratch;
  Engine engine(scratch.path(), options());
  const Handle<Pool> pool = engine.create<Pool>("", "p", Resized{0});
  on_threads(32, [&](int /*thread*/) {
    for (int added = 0; added < 10;) {
      const View<Pool> seen = pool.view().value();
      added += pool.send(Resized{seen.data.wanted + 1}, {.expected_version = seen.version}) ==
                       Outcome::applied
                   ? 1
                   : 0;
    }
  });
  EXPECT_EQ(pool.data().wanted, 320);
}

TEST(Threads, RacingRetriesApplyOnce) {
  Engine engine(journal::make_temp_store(), options());
  const Handle<Ledger> ledger = engine.create<Ledger>("", "books");
  on_threads(32, [&](int /*thread*/) {
    EXPECT_EQ(ledger.send(Entered{1}, {.key = "k"}), Outcome::applied);
  });
  EXPECT_EQ(engine.counters().repeats, 31);
}

struct Gated : testing::Test {
  Gated() { store->open = false; }
  ~Gated() override { store->open = true; }

  std::shared_ptr<GatedStore> store = std::make_shared<GatedStore>();
  std::optional<Engine> engine{
      std::in_place, store, Engine::Options{.rules = options().rules, .most_queued_bytes = 1000}};
  Handle<Ledger> ledger = engine->create<Ledger>("", "books");
  Handle<Volume> quiet = engine->create<Volume>("", "quiet");
};

TEST_F(Gated, NobodySeesWhatIsNotDurable) {
  Subscription subscription = engine->subscribe(engine->head());
  const PendingOutcome pending = ledger.post(Entered{1});
  ASSERT_TRUE(store->wait_until_sync_blocks());
  const std::vector<std::function<void()>> reads{
      [&] { EXPECT_EQ(ledger.data().entries, 1); },
      [&] { EXPECT_EQ(engine->list<Ledger>().at(0).data.entries, 1); },
      [&] { EXPECT_EQ(ledger.send(Entered{1}), Outcome::refused); },
      [&] { EXPECT_EQ(pending.get(), Outcome::applied); },
      [&] { EXPECT_THAT(ledger.history().back(), HasCondition("Balanced", true, "Odd")); },
      [&] { EXPECT_TRUE(subscription.next(long_wait)); }};
  std::vector<std::future<Sequence>> synced_by_then;
  synced_by_then.reserve(reads.size());
  for (const auto& read : reads) {
    synced_by_then.push_back(std::async(std::launch::async, [&] {
      read();
      return store->synced.load();
    }));
  }
  EXPECT_THAT(quiet, IsIn("Detached"));  // this resource has no unsynced change, so no wait
  std::this_thread::sleep_for(50ms);
  EXPECT_FALSE(pending.is_durable());
  store->open = true;
  for (auto& synced : synced_by_then) EXPECT_EQ(synced.get(), engine->head());
}

TEST_F(Gated, SendersThatWaitTogetherShareASync) {
  const std::uint64_t syncs = engine->counters().syncs;
  ledger.post(Entered{1});
  ASSERT_TRUE(store->wait_until_sync_blocks());
  const std::jthread opener([&] {
    EXPECT_TRUE(eventually([&] { return engine->counters().unsynced_records == 17; }));
    store->open = true;
  });
  on_threads(16, [&](int thread) { quiet.send(PassFailed{std::to_string(thread)}).check(); });
  EXPECT_EQ(engine->counters().syncs, syncs + 2);
}

TEST_F(Gated, APosterWaitsOnceTooMuchIsUnsynced) {
  std::jthread poster([&] {
    for (int number = 1; number <= 5000; ++number) ledger.post(Entered{number});
  });
  ASSERT_TRUE(eventually([&] { return engine->counters().stalls > 0; }));
  EXPECT_LT(engine->counters().unsynced_records, 200);
  store->open = true;
  poster.join();
  EXPECT_EQ(ledger.data().entries, 5000);
}

TEST_F(Gated, AKeyResolvesAnUnknownOutcome) {
  store->fails_syncs = true;
  std::jthread waiter(
      [&] { EXPECT_THROW(std::ignore = quiet.wait_for("Ready", long_wait), OutcomeUnknown); });
  store->open = true;
  EXPECT_THAT([&] { ledger.send(Entered{1}, {.key = "k"}).check(); },
              ThrowsMessage<OutcomeUnknown>(HasSubstr("the disk is on fire")));
  EXPECT_THROW(std::ignore = quiet.status(), OutcomeUnknown);
  waiter.join();
  store->fails_syncs = false;
  engine.emplace(store, options());
  EXPECT_EQ(ledger.send(Entered{1}, {.key = "k"}), Outcome::applied);
  EXPECT_EQ(ledger.data().entries, 1);
}

TEST(Threads, ASubscriberThatNeverReadsBlocksNobody) {
  Engine engine(journal::make_temp_store(), {.rules = options().rules, .most_queued_bytes = 1000});
  const Handle<Ledger> ledger = engine.create<Ledger>("", "books");
  Subscription idle = engine.subscribe(engine.head());
  for (int number = 1; number <= 10'000; ++number) ledger.post(Entered{number});
  engine.flush();
  for (int number = 1; number <= 10'000; ++number)
    ASSERT_EQ(idle.next().value().as<Entered>()->number, number);
}

TEST(Threads, WaitsEndOnAStopOrAClose) {
  const Scratch scratch;
  std::optional<Engine> engine(std::in_place, scratch.path(), options());
  const Handle<Volume> volume = engine->create<Volume>("", "v");
  Subscription subscription = engine->subscribe(engine->head());
  {
    const std::jthread stopped([&](const std::stop_token& stop) {
      EXPECT_FALSE(subscription.next(Duration::max(), stop));
      EXPECT_EQ(volume.wait_for("Ready", Duration::max(), Truth::yes, stop), Waited::stopped);
    });
  }
  std::jthread closed(
      [&] { EXPECT_THROW(std::ignore = volume.wait_for("Ready", Duration::max()), UsageError); });
  volume.post(Requested{"n1"});
  engine->close();
  closed.join();
  EXPECT_THAT([&] { volume.send(PathLost{}).check(); },
              ThrowsMessage<UsageError>(HasSubstr("closed")));
  engine.emplace(scratch.path(), options());
  EXPECT_THAT(volume, IsIn("Attaching"));
}

TEST(Threads, AKeyIsNeverInTwoWorkersAndNoWakeIsLost) {
  Engine engine(journal::make_temp_store(), options());
  std::mutex mutex;
  std::set<Incarnation> busy;
  Runtime runtime(engine);
  runtime.reconcile<Volume>({.workers = 8}, [&](Pass<Volume>& pass) {
    std::unique_lock lock(mutex);
    EXPECT_TRUE(busy.insert(pass.handle.incarnation()).second);
    lock.unlock();
    std::this_thread::sleep_for(200us);
    lock.lock();
    busy.erase(pass.handle.incarnation());
    lock.unlock();
    pass.send(PassFailed{"saw " + pass.data.node});
    return Next::done();
  });
  runtime.start();
  on_threads(4, [&](int thread) {
    const Handle<Volume> volume = engine.create<Volume>("", std::to_string(thread));
    for (int node = 1; node <= 200; ++node) volume.send(Requested{std::to_string(node)}).check();
    const auto saw_last = [](const Status& status) {
      return status.is_up_to_date("Synced") && status.condition("Synced")->message == "saw 200";
    };
    EXPECT_EQ(volume.wait_until(saw_last, long_wait), Waited::met);
  });
  EXPECT_EQ(runtime.counters().failures, 0);
}

TEST(Threads, AStopEndsRunningPassesAndAStartResumes) {
  Engine engine(journal::make_temp_store(), options());
  engine.create<Volume>("", "v");
  std::atomic<int> begun = 0;
  std::atomic<int> ended = 0;
  Runtime runtime(engine);
  runtime.reconcile<Volume>({.workers = 2}, [&](Pass<Volume>& pass) {
    ++begun;
    EXPECT_TRUE(eventually([&] { return pass.stop.stop_requested(); }));
    ++ended;
    return Next::after(1ms);
  });
  for (int round = 1; round <= 2; ++round) {
    runtime.start();
    ASSERT_TRUE(eventually([&] { return begun == round; }));
    runtime.stop();
    EXPECT_EQ(ended, round);
  }
}

// Each batch keeps the number of servers, and of those in the east. There are so many servers that
// a read gives up the lock many times.
TEST(Reads, AreConsistentBesideSendsAndErasures) {
  constexpr std::size_t count = 3000;
  const Scratch scratch;
  Engine engine(scratch / "j", {.rules = Rules::of<Server>(), .sync = false});
  std::vector<Handle<Server>> servers;
  engine.batch([&] {
    for (std::size_t index = 0; index < count; ++index)
      servers.push_back(
          engine.create<Server>("", std::to_string(index), Placed{index == 0 ? "east" : "west"}));
  });
  std::atomic<bool> is_done = false;
  std::vector<Name> removed{engine.create<Server>("gone", "0").name()};
  engine.find<Server>(removed[0]).value().remove().check();
  auto writer = std::async(std::launch::async, [&] {
    for (std::size_t east = 0; !is_done; east = (east + 1777) % count) {
      engine.batch([&] {
        const Name name = servers[east].name();
        servers[east].remove().check();
        servers[east] = engine.create<Server>(name, Placed{"west"});
        servers[(east + 1777) % count].send(Placed{"east"}).check();
      });
      std::this_thread::yield();
    }
  });
  for (int round = 0; round < 6; ++round) {
    const std::vector<View<Server>> all = engine.list<Server>();
    EXPECT_EQ(all.size(), count);
    EXPECT_EQ(std::ranges::count(all, "east", [](const auto& view) { return view.data.zone; }), 1);
    EXPECT_EQ(engine.list<Server>({.index = "zone", .value = "west"}).size(), count - 1);
    EXPECT_EQ(engine.counts<Server>().total, count);
    EXPECT_NE(engine.metrics().text(), "");
    if (round % 2 == 0) engine.snapshot();
    if (round == 3) {
      EXPECT_EQ(engine.forget({.names = removed}).resources, 1);
    }
  }
  is_done = true;
  writer.get();
  engine.close();
  const Verification checked = verify(scratch / "j", Rules::of<Server>());
  EXPECT_TRUE(checked.is_sound());
  EXPECT_GE(checked.snapshots, 2);
}

}  // namespace
}  // namespace recount::test
