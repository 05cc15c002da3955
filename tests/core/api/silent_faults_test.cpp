// Tests mistakes and faults that must not pass in silence: shared cursors, handles of creations
// that were rolled back, sends that leave no record, and records that cannot be decoded.

#include <gmock/gmock.h>

#include <recount/upkeep.hpp>

#include "engine/core/storage/catalog_reader.hpp"
#include "engine/core/write/engine_impl.hpp"
#include "tests/support/host.hpp"
#include "tests/support/ledger.hpp"
#include "tests/support/storage.hpp"

namespace recount::test {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;
using testing::ThrowsMessage;

struct SilentFaults : testing::Test {
  struct Abandoned : std::exception {};

  void roll_back(const std::function<void()>& work) const {
    try {
      host->batch([&] {
        work();
        throw Abandoned();
      });
    } catch (const Abandoned&) {  // NOLINT(bugprone-empty-catch): thrown to roll back
    }
  }

  template <class Kind>
  [[nodiscard]] Handle<Kind> rolled_back() const {
    std::optional<Handle<Kind>> handle;
    roll_back([&] { handle = host->create<Kind>("", "never"); });
    return handle.value();
  }

  [[nodiscard]] bool catalog_has(std::string_view name) const {
    return std::ranges::any_of(
        core::EngineImpl::of(*host).journal().catalog(),
        [&](const std::string& entry) { return entry.find(name) != std::string::npos; });
  }

  Host host{Rules::of<Ledger, Volume, Pool>()};
  Handle<Ledger> ledger = host->create<Ledger>("", "l", Entered{1});
};

TEST_F(SilentFaults, TheSlowerOfTwoSubscribersCannotMoveTheirCursor) {
  Subscription fast = host->subscribe("billing");
  Subscription slow = host->subscribe("billing");
  ASSERT_TRUE(fast.next() && fast.next() && slow.next());
  fast.acknowledge();
  EXPECT_THAT([&] { slow.acknowledge(); },
              ThrowsMessage<UsageError>(HasSubstr("from record 0 to 2")));
  EXPECT_EQ(host->cursors().at("billing"), Sequence{2});
  ASSERT_TRUE(fast.next());
  fast.acknowledge();
  EXPECT_EQ(host->cursors().at("billing"), Sequence{3});
}

TEST_F(SilentFaults, ASubscriberMayBeReplacedMovedOrWatched) {
  Subscription records = host->subscribe("billing");
  ASSERT_TRUE(records.next());
  records.acknowledge();
  ASSERT_TRUE(records.next());
  records = host->subscribe("billing");
  EXPECT_EQ(host->subscribe("billing").next()->sequence, Sequence{2});
  Subscription moved = std::move(records);
  EXPECT_EQ(moved.next()->sequence, Sequence{2});
  moved.acknowledge();
  moved.acknowledge();
  EXPECT_EQ(host->cursors().at("billing"), Sequence{2});
}

TEST_F(SilentFaults, AnAcknowledgementDoesNotBringBackADroppedCursor) {
  Subscription records = host->subscribe("billing");
  host->drop_cursor("billing");
  EXPECT_THAT([&] { records.acknowledge(); }, ThrowsMessage<UsageError>(HasSubstr("dropped")));
  EXPECT_TRUE(host->cursors().empty());
}

TEST_F(SilentFaults, ACreationThatWasRolledBackHasNoHistory) {
  const Handle<Ledger> never = rolled_back<Ledger>();
  EXPECT_TRUE(never.history().empty());
  const Handle<Ledger> other = host->create<Ledger>("", "other");
  ASSERT_EQ(other.incarnation(), never.incarnation());
  EXPECT_TRUE(never.history().empty());
  other.remove().check();
  std::ignore = rolled_back<Ledger>();
  EXPECT_TRUE(never.history().empty());
  EXPECT_EQ(other.history().size(), 2);
  EXPECT_EQ(ledger.history().size(), 2);
}

TEST_F(SilentFaults, ARollbackOfNestedBatchesLeavesLaterResourcesTheirHistory) {
  std::optional<Handle<Ledger>> never;
  roll_back([&] {
    ledger.send(Entered{2}).check();
    never = rolled_back<Ledger>();
  });
  const Handle<Ledger> first = host->create<Ledger>("", "first");
  const Handle<Ledger> second = host->create<Ledger>("", "second");
  ASSERT_EQ(second.incarnation(), never->incarnation());
  EXPECT_TRUE(never->history().empty());
  EXPECT_EQ(first.history().size(), 1);
  EXPECT_EQ(second.history().size(), 1);
}

TEST_F(SilentFaults, ACreationThatWasRolledBackSharesNoKeyWithItsSuccessor) {
  const Handle<Ledger> never = rolled_back<Ledger>();
  const Handle<Ledger> other = host->create<Ledger>("", "other");
  other.send(Entered{1}, {.key = "first"}).check();
  EXPECT_THROW(std::ignore = never.send(Entered{1}, {.key = "first"}), UsageError);
  EXPECT_EQ(never.send(Entered{2}, {.key = "second"}), Outcome::gone);
  EXPECT_EQ(never.send(Entered{2}, {.key = "second"}), Outcome::gone);
  EXPECT_THROW(std::ignore = other.send(Entered{2}, {.key = "second"}), UsageError);
  EXPECT_TRUE(verify(host.folder(), Rules::of<Ledger, Volume, Pool>()).is_sound());
}

TEST_F(SilentFaults, ACreationThatWasRolledBackIsNotTakenForItsSuccessor) {
  const Handle<Volume> volume = host->create<Volume>("", "v");
  const Handle<Pool> never = rolled_back<Pool>();
  const Handle<Pool> pool = host->create<Pool>("", "p");
  const Handle<Pool> earlier = host->at(host->head()).find<Pool>("", "p")->handle;
  EXPECT_TRUE(earlier == pool && earlier != never && earlier.exists());
  volume.link(pool).check();
  pool.remove().check();
  EXPECT_EQ(volume.unlink(never), Outcome::unchanged);
  EXPECT_EQ(volume.unlink(pool), Outcome::applied);
}

TEST_F(SilentFaults, ASendThatLeavesNoRecordLeavesNoEventType) {
  const Handle<Volume> volume = host->create<Volume>("", "v");
  ledger.send(Scheduled{host.now + 1s}, {.key = "used"}).check();
  host.now += 1s;
  // The timer fires during this send, and adds its own name to the catalog.
  EXPECT_EQ(volume.send(PathLost{}), Outcome::refused);
  EXPECT_THROW(std::ignore = volume.send(PathLost{}, {.key = "used"}), UsageError);
  EXPECT_THROW(std::ignore = ledger.send(ThrowRequested{}, {.key = "new"}), MachineError);
  ledger.send(Entered{2}).check();
  EXPECT_FALSE(catalog_has("PathLost") || catalog_has("Botched"));

  EXPECT_EQ(volume.send(PathLost{}, {.key = "kept"}), Outcome::refused);
  EXPECT_TRUE(catalog_has("PathLost"));
  host.reopen(Rules::of<Ledger, Volume, Pool>());
  EXPECT_EQ(host->find<Volume>("", "v")->send(PathLost{}, {.key = "kept"}), Outcome::refused);
  EXPECT_EQ(host->counters().repeats, 1);
  EXPECT_TRUE(verify(host.folder(), Rules::of<Ledger, Volume, Pool>()).is_sound());
}

TEST_F(SilentFaults, ASubscriptionStaysAtARecordThatItCannotDecode) {
  journal::Journal& journal = core::EngineImpl::of(*host).journal();
  const Sequence head = host->head();
  core::Catalog catalog = core::read_catalog(journal, Rules());
  core::StringPool strings;
  core::FrameBuilder frame(catalog, strings);
  frame.add({.type = RecordType::tick}, {});
  journal::Commit commit = frame.take();
  // One transition with an unknown pattern. The last byte, read alone, says "no transitions".
  commit.transitions = std::string("\x01\x7f\x00", 3);
  journal.append(commit);
  ledger.send(Entered{2}).check();

  Subscription records = host->subscribe(head);
  for (int attempt = 0; attempt < 3; ++attempt) {
    EXPECT_THROW(std::ignore = records.next(), DamageError);
    EXPECT_EQ(records.position(), head);
  }
}

TEST(FieldList, FindsAFieldThatIsListedTwice) {
  constexpr auto repeats = detail::repeats_a_field<64>;
  for (const char* list : {"a, a", "a,b , a", "a, this->a", "(a), a", "a.b, c, a.b", "p->a, p->a"})
    EXPECT_TRUE(repeats(list)) << list;
  for (const char* list :
       {"a", "a, aa", "a.x, b.x, x", "a[0], a[1]", "One::x, Two::x",
        "Base<A, B, C>::x, Base<A, B, C>::y", "static_cast<Base&>(*this), this->x"})
    EXPECT_FALSE(repeats(list)) << list;
}

}  // namespace
}  // namespace recount::test
