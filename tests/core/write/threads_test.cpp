// These also run under ThreadSanitizer.
#include <future>
#include <set>
#include <thread>
#include <utility>

#include <recount/matchers.hpp>
#include <recount/runtime.hpp>

#include "tests/support/gated_store.hpp"
#include "tests/support/ledger.hpp"
#include "tests/support/storage.hpp"

namespace recount::test {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr Duration ample = 60s;

Engine::Options options() { return {.rules = Rules::of<Pool, Ledger>(), .snapshot_interval = 500}; }

void on_threads(int count, const std::function<void(int)>& work) {
  std::vector<std::jthread> threads;
  threads.reserve(static_cast<std::size_t>(count));
  for (int index = 0; index < count; ++index) threads.emplace_back(work, index);
}

// Eight of each of four sorts of thread, on the real store.
class Crowd {
 public:
  static constexpr int teams = 8;
  static constexpr int rounds = 60;

  explicit Crowd(Engine& engine) : engine_(&engine), pool_(engine.create<Pool>("", "all")) {
    for (int team = 0; team < teams; ++team) {
      ledgers_.push_back(engine.create<Ledger>("", std::to_string(team)));
    }
  }

  void play(int thread) {
    constexpr std::array parts{&Crowd::send, &Crowd::read, &Crowd::wait, &Crowd::subscribe};
    (this->*parts.at(static_cast<std::size_t>(thread / teams)))(
        ledgers_.at(static_cast<std::size_t>(thread % teams)));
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
      EXPECT_LE(engine_->list<Volume>().size(), teams);
      EXPECT_LE(engine_->counters().resources, 2 * teams + 1);
    }
  }

  void wait(const Handle<Ledger>& ledger) {
    const auto was_paid = [](const Status& status) { return status.count("balance") == 1; };
    EXPECT_EQ(ledger.wait_until(was_paid, 5 * ample), Waited::met);
    EXPECT_THAT(pool_, HasCount("replicas", testing::Le(teams)));
  }

  void subscribe(const Handle<Ledger>& ledger) {
    Subscription news = engine_->subscribe(ledger.name().name);
    Sequence last{};
    for (std::int64_t entries = 0; entries < rounds;) {
      const JournalEntry entry = news.next(ample).value();
      ASSERT_EQ(entry.sequence, last + 1);
      last = entry.sequence;
      if (entry.incarnation != ledger.incarnation() || !entry.as<Entered>()) continue;
      ASSERT_EQ(entry.as<Entered>()->number, ++entries);
      if (entries % 20 == 0) news.acknowledge();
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
    Crowd crowd(engine);
    on_threads(4 * Crowd::teams, [&](int thread) { crowd.play(thread); });
    digest = engine.digest();
  }
  Engine reopened(scratch.path(), options());
  EXPECT_EQ(reopened.digest(), digest);
  EXPECT_EQ(reopened.cursors().size(), Crowd::teams);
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
  Subscription news = engine->subscribe(engine->head());
  const PendingOutcome pending = ledger.post(Entered{1});
  ASSERT_TRUE(store->wait_until_sync_blocks());
  const std::vector<std::function<void()>> looks{
      [&] { EXPECT_EQ(ledger.data().entries, 1); },
      [&] { EXPECT_EQ(engine->list<Ledger>().at(0).data.entries, 1); },
      [&] { EXPECT_EQ(ledger.send(Entered{1}), Outcome::refused); },
      [&] { EXPECT_EQ(pending.get(), Outcome::applied); },
      [&] { EXPECT_THAT(ledger.history().back(), HasCondition("Balanced", true, "Odd")); },
      [&] { EXPECT_TRUE(news.next(ample)); }};
  std::vector<std::future<Sequence>> synced_by_then;
  synced_by_then.reserve(looks.size());
  for (const auto& look : looks) {
    synced_by_then.push_back(std::async(std::launch::async, [&] {
      look();
      return store->synced.load();
    }));
  }
  EXPECT_THAT(quiet, IsIn("Detached"));  // which need not wait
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

TEST_F(Gated, AKeySettlesAnUnknownOutcome) {
  store->fails_syncs = true;
  std::jthread waiter(
      [&] { EXPECT_THROW(std::ignore = quiet.wait_for("Ready", ample), OutcomeUnknown); });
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

TEST(Threads, ASubscriberThatNeverReadsHoldsNobodyUp) {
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
  Subscription news = engine->subscribe(engine->head());
  {
    const std::jthread stopped([&](const std::stop_token& stop) {
      EXPECT_FALSE(news.next(Duration::max(), stop));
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
    EXPECT_EQ(volume.wait_until(saw_last, ample), Waited::met);
  });
  EXPECT_EQ(runtime.counters().failures, 0);
}

TEST(Threads, AStopEndsThePassesUnderWayAndAStartGoesOn) {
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

}  // namespace
}  // namespace recount::test
