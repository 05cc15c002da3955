// Children that a parent owns, and removals that wait for children and finalizers.
#include <gmock/gmock.h>

#include <recount/test_kit.hpp>

#include "tests/support/hosting.hpp"

namespace recount::test {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::IsEmpty;

class Ownership : public testing::Test {
 protected:
  std::vector<std::string> cleaned;
  std::set<std::string> busy;
  TestKit kit{Rules::of<Group>(), [this](Runtime& runtime) {
                runtime.reconcile<Server>(
                    {},
                    [](Pass<Server>& pass) {
                      EXPECT_NE(pass.status.health, Health::terminating);
                      return Next::done();
                    },
                    [this](Pass<Server>& pass) {
                      if (busy.contains(pass.name.name)) return Next::after(1min);
                      cleaned.push_back(pass.name.name);
                      return Next::done();
                    });
              }};
  Handle<Group> top = kit->create<Group>("team", "top");
};

TEST_F(Ownership, ChildrenGoFirstEachAfterItsFinalizerAndARestartChangesNothing) {
  const auto middle = top.create<Group>("middle", Renamed{"m"});
  const auto slow = middle.create<Server>("slow", Heartbeat{});
  top.create<Server>("quick");
  EXPECT_EQ(slow.name().space, "team");
  EXPECT_EQ(top.data().alive, 1);
  busy = {"slow"};
  EXPECT_EQ(top.terminate(), Outcome::applied);
  EXPECT_EQ(top.terminate(), Outcome::unchanged);
  EXPECT_THROW(middle.create<Server>("late"), OutcomeError);
  kit.restart();
  kit.advance(5min);
  EXPECT_THAT(cleaned, ElementsAre("quick"));
  EXPECT_EQ(top.status().health, Health::terminating);
  EXPECT_EQ(slow.send(Placed{"east"}), Outcome::applied);
  EXPECT_EQ(kit->counts<Group>().health.at(Health::terminating), 2);

  busy.clear();
  kit.advance(1min);
  EXPECT_THAT(cleaned, ElementsAre("quick", "slow"));
  EXPECT_EQ(kit->counters().resources, 0);
  EXPECT_LT(slow.history().back().sequence, middle.history().back().sequence);
  EXPECT_LT(middle.history().back().sequence, top.history().back().sequence);
  EXPECT_THAT(kit.replay_differences(), IsEmpty());
}

TEST_F(Ownership, AChildStaysIfAnotherParentOwnsOrSharesIt) {
  const auto other = kit->create<Group>("team", "other");
  other.create<Server>("owned by other").link(top).check();
  top.create<Server>("owned by top").link(other).check();
  const auto shared = kit->create<Server>("team", "shared");
  shared.link(top).check();
  shared.link(other).check();
  kit->create<Server>("team", "linked").link<Group>("team", "top").check();
  top.terminate().check();
  kit.run_until_idle();
  EXPECT_THAT(cleaned, testing::UnorderedElementsAre("owned by top", "linked"));
  EXPECT_FALSE(top.view());
  EXPECT_THAT(other.children<Server>(), testing::SizeIs(2));
}

TEST_F(Ownership, RemovingAStuckChildLetsItsParentGo) {
  const auto stuck = top.create<Server>("stuck");
  top.terminate().check();
  stuck.remove().check();
  EXPECT_FALSE(top.view());
  EXPECT_THROW(top.create<Server>("late"), OutcomeError);
  EXPECT_EQ(kit->counters().resources, 0);
}

TEST(Finalizer, MustBeGivenExactlyIfTheMachineHasOne) {
  TestKit kit(Rules::of<Group>());
  const auto done = [](auto&) { return Next::done(); };
  EXPECT_THROW(kit.runtime().reconcile<Server>(done), UsageError);
  EXPECT_THROW(kit.runtime().reconcile<Group>({}, done, done), UsageError);
}

}  // namespace
}  // namespace recount::test
