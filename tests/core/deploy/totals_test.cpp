// Tests that a parent's totals stay true when its children's summaries change at a deploy.
#include "tests/core/deploy/deployed_host.hpp"

namespace recount::test::builds {
namespace {

using WithLoad = Vm<Options{.revision = 2, .least_ready = 2}, Plain, Load>;
using Uncounting = Fleet<First, Counting::not_at_all, 2>;

// Of the fleet's three VMs, the first build counts "a" and "b" as ready. The second counts only
// "b".
struct FleetTotals : DeployedHost {
  FleetTotals() {
    const auto fleet = host->create<Fleet<First>>("", "f");
    host->create<First>("", "a", Up{}, Add{1}).link(fleet).check();
    host->create<First>("", "b", Up{}, Add{2}).link(fleet).check();
    host->create<First>("", "c").link(fleet).check();
    fleet.send(Up{}).check();
  }
};

TEST_F(FleetTotals, FollowAChangedSummary) {
  host.close();
  EXPECT_THAT(changes_in(preview_of(Rules::of<Fleet<Second>>())),
              ElementsAre("data:  -> , 1", "ready: 2 -> 1, 1"));
  const auto fleet = open<Fleet<Second>>("f");
  EXPECT_EQ(fleet.data(), (Totals{3, 1}));
  EXPECT_THAT(fleet, IsIn("Serving"));
  find<Second>("a").remove().check();
  EXPECT_EQ(fleet.data(), (Totals{2, 1}));
}

TEST_F(FleetTotals, FollowAChangedSummaryAtTheSameRevision) {
  const Sequence head = host->head();
  EXPECT_EQ(open<Fleet<Forgotten>>("f").data(), (Totals{3, 1}));
  EXPECT_EQ(host->head(), head + 1);
  kill();
  EXPECT_EQ(open<Fleet<Forgotten>>("f").data(), (Totals{3, 1}));
  EXPECT_EQ(host->head(), head + 1);
  EXPECT_EQ(open<Fleet<First>>("f").data(), (Totals{3, 2}));
}

TEST_F(FleetTotals, NeedARetallyIfTheTypeOfTheSummaryChanges) {
  EXPECT_THAT(refusal(Rules::of<Fleet<WithLoad>>()), HasSubstr("static void retally"));
  EXPECT_EQ((open<Fleet<WithLoad, Counting::with_retally>>("f").data()), (Totals{3, 1}));
}

TEST_F(FleetTotals, AreCorrectedByARebuildOfTheParentOrTheChild) {
  host.reopen(Rules::of<Fleet<Second>>().rebuild<Fleet<Second>>(1));
  EXPECT_EQ(find<Fleet<Second>>("f").data(), (Totals{3, 1}));
  host.reopen(Rules::of<Fleet<Second>>().rebuild<Second>(2));
  EXPECT_EQ(find<Second>("a").data().n, 100);
  EXPECT_EQ(find<Fleet<Second>>("f").data(), (Totals{3, 2}));
}

TEST_F(FleetTotals, AreNotCountedTwiceIfTheParentListsTheChildAgain) {
  host.reopen(Rules::of<Uncounting, First>());
  find<First>("a").remove().check();
  EXPECT_THAT(refusal(Rules::of<Fleet<First>>()), HasSubstr("static void retally"));
  EXPECT_EQ((open<Fleet<First, Counting::with_retally>>("f").data()), (Totals{2, 1}));
}

TEST_F(DeployedHost, AParentThatNewlyListsAChildIsToldOfEachOne) {
  host.close();
  std::filesystem::remove_all(host.folder());
  host.reopen(Rules::of<Uncounting, First>());
  host->create<Uncounting>("", "f");
  // The link is made by name, which the old parent's kind does not have to allow.
  for (const char* name : {"a", "b"})
    host->create<First>("", name, Up{}).link<Fleet<First>>("", "f").check();
  kill();
  EXPECT_EQ(open<Fleet<First>>("f").data(), (Totals{2, 2}));
}

}  // namespace
}  // namespace recount::test::builds
