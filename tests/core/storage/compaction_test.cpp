// Checks that packed frames and their index give the same answers as the commits that they replace.
#include <future>

#include <gmock/gmock.h>

#include "engine/core/replay/replay.hpp"
#include "engine/core/replay/replay_verifier.hpp"
#include "engine/core/storage/compactor.hpp"
#include "engine/core/storage/index.hpp"
#include "tests/support/gated_store.hpp"
#include "tests/support/host.hpp"
#include "tests/support/storage.hpp"

namespace recount::test {
namespace {

using namespace std::chrono_literals;
using journal::Journal;

std::string error_of(std::uint64_t number) { return "error " + std::to_string(number); }

// Each event has a unique error message. `post_failures` also spaces the events one second apart.
class Compaction : public testing::Test {
 protected:
  void post_failures(const Handle<Volume>& volume, std::uint64_t count) {
    for (; count > 0; --count) {
      now += 1s;
      volume.post(PassFailed{error_of(++sent)});
    }
  }
  void open() {
    engine.reset();
    engine.emplace(store, Engine::Options{.rules = Rules::of<Pool>(),
                                          .clock = [this] { return now; },
                                          .snapshot_interval = 3000});
  }
  void SetUp() override { open(); }

  std::vector<std::uint64_t> frame_sizes() const {
    std::vector<std::uint64_t> sizes;
    Journal(store, "").read(Sequence::none, [&](const journal::Frame& frame) {
      sizes.push_back(frame.records);
      return true;
    });
    return sizes;
  }

  Time now = start;
  std::uint64_t sent = 0;
  std::shared_ptr<GatedStore> store = std::make_shared<GatedStore>();
  std::optional<Engine> engine;
};

TEST_F(Compaction, SmallCommitsBecomeOneFrame) {
  const auto volume = engine->create<Volume>("", "v");
  while (number(engine->head()) < core::records_per_packed_frame + 2)
    volume.send(PassFailed{error_of(++sent)}).check();
  const std::string digest = engine->digest();
  engine.reset();

  EXPECT_THAT(frame_sizes(), testing::ElementsAre(core::records_per_packed_frame, 1, 1));
  const core::ReplayReport replayed = core::verify_replay(Journal(store, ""), Rules::of<Pool>());
  EXPECT_EQ(replayed.digest, digest);
  EXPECT_TRUE(replayed.differences.empty());
}

TEST_F(Compaction, ALargeCommitBecomesSeveralFrames) {
  const auto volume = engine->create<Volume>("", "v");
  engine->batch([&] {
    while (sent < 2 * core::records_per_packed_frame + 8)
      volume.send(PassFailed{error_of(++sent)}).check();
  });
  engine.reset();
  // The first frame has two earlier records, and ends at one of the large commit's checksums.
  EXPECT_THAT(frame_sizes(), testing::ElementsAre(core::records_per_packed_frame + 2,
                                                  core::records_per_packed_frame + 8));
}

TEST_F(Compaction, TheIndexSkipsFramesThatDoNotMentionAResource) {
  const auto pool = engine->create<Pool>("", "quiet");
  const auto member = engine->create<Volume>("", "member", Requested{"n1"});
  member.link(pool).check();
  member.send(Attached{"n1"}).check();
  const auto noisy = engine->create<Volume>("", "noisy");
  const auto fill = [&](std::uint64_t frames) {
    engine->batch([&] {
      for (std::uint64_t left = frames * core::records_per_packed_frame; left > 0; --left)
        noisy.send(PassFailed{error_of(++sent)}).check();
    });
  };
  fill(2);
  const Sequence by_child = member.send(PathLost{}).sequence;
  fill(2);
  engine->snapshot();

  const std::vector<HistoryEntry> history = pool.history();
  ASSERT_EQ(history.size(), 4U);
  EXPECT_EQ(history.back().sequence, by_child);
  EXPECT_EQ(history.back().status, pool.status());
  const auto ranges = core::ranges_for_resources(Journal(store, ""), std::array{pool.incarnation()},
                                                 {Sequence{1}, engine->head()});
  ASSERT_EQ(ranges.size(), 2U);
  EXPECT_EQ(ranges[1].first, by_child);
}

TEST_F(Compaction, LookupByTimeFindsTheRightRecord) {
  const auto volume = engine->create<Volume>("", "v");
  post_failures(volume, 2 * core::records_per_packed_frame + 100);
  open();
  const Sequence packed = Journal(store, "").packed();
  ASSERT_GE(number(packed), core::records_per_packed_frame);

  // Records 1 and 2 are the ruleset and the create, so event N is record N + 2.
  const std::uint64_t last_packed = number(packed) - 2;
  for (const std::uint64_t event :
       {std::uint64_t{1}, std::uint64_t{3500}, last_packed - 1, last_packed, sent - 1, sent}) {
    const Time time = start + std::chrono::seconds(event);
    EXPECT_EQ(engine->at(time - 1ns).head(), Sequence{event + 1}) << event;
    EXPECT_EQ(engine->at(time).find<Volume>("", "v").value().data.error, error_of(event));
  }
  EXPECT_EQ(engine->at(start - 1s).head(), Sequence::none);
}

TEST_F(Compaction, ASubscriberMissesNothingDuringCompaction) {
  constexpr std::uint64_t count = 3 * core::records_per_packed_frame;
  const auto volume = engine->create<Volume>("", "v");
  Subscription subscription = engine->subscribe(engine->head());
  std::future<void> sender = std::async(std::launch::async, [&] { post_failures(volume, count); });
  for (std::uint64_t number = 1; number <= count; ++number)
    ASSERT_EQ(subscription.next(60s).value().as<PassFailed>().value().error, error_of(number));
  sender.get();
}

TEST_F(Compaction, ReplayFreesStringsThatNoStatusUses) {
  engine->create<Volume>("", "idle", PassFailed{"the first error"});
  post_failures(engine->create<Volume>("", "v"), 3 * core::records_per_packed_frame);
  engine.reset();

  const Journal journal(store, "");
  core::Replay replay(journal, Rules::of<Pool>());
  replay.advance_to(Sequence{1});
  core::ChecksumVerifier checksums(replay.fold().state_store(), replay.catalog());
  ASSERT_TRUE(
      replay.matches_recorded(Sequence::last, checksums, core::Replay::Checks::at_every_checksum));
  const core::StateStore& state_store = replay.state_store();
  EXPECT_LT(state_store.strings.size(), 2 * core::records_per_packed_frame);
  EXPECT_EQ(state_store.status_of(*state_store.sorted_by_name().at(0)).conditions.at(1).message,
            "the first error");
  EXPECT_EQ(state_store.status_of(*state_store.sorted_by_name().at(1)).conditions.at(1).message,
            error_of(sent));
}

TEST_F(Compaction, TheErrorNamesADamagedIndexEntry) {
  const auto volume = engine->create<Volume>("", "v");
  post_failures(volume, core::records_per_packed_frame);
  engine->snapshot();
  store->write({.puts = {{journal::Table::index, {1, "not what was written"}}}});
  EXPECT_THAT([&] { std::ignore = volume.history(); },
              testing::ThrowsMessage<DamageError>(testing::HasSubstr("the index at record 1")));
}

TEST(Syncing, WithSyncOffTheEngineSyncsOnlyOnClose) {
  const auto store = std::make_shared<GatedStore>();
  Engine engine(store, {.rules = Rules::of<Volume>(), .sync = false});
  const Sequence opened = store->synced;
  const Sequence sent = engine.create<Volume>("", "v").send(Requested{"n1"}).sequence;
  EXPECT_EQ(store->synced, opened);
  EXPECT_EQ(Journal(store, "").head(), sent);
  engine.close();
  EXPECT_EQ(store->synced, sent);
}

}  // namespace
}  // namespace recount::test
