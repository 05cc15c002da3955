// Tests of composites and claims as a host drives them. The scenario tests cover the same kinds
// when they come from captures.
#include <recount/kinds/claim.hpp>
#include <recount/kinds/readiness_check.hpp>
#include <recount/matchers.hpp>
#include <recount/test_kit.hpp>

namespace recount::crossplane {
namespace {

using testing::AllOf;
using testing::IsEmpty;
using Children = std::vector<Composite::Desired>;

auto is_synced() { return HasCondition("Synced", true, "ReconcileSuccess"); }
auto is_failing(const std::string& message) {
  return HasCondition("Synced", false, "ReconcileError", message);
}
auto is_available() { return AllOf(HasCondition("Ready", true, "Available"), IsIn("Available")); }
auto creating(const std::string& message) {
  return AllOf(HasCondition("Ready", false, "Creating", message), IsIn("Composing"));
}
auto waiting() { return AllOf(HasCondition("Ready", false, "Waiting"), IsIn("Waiting")); }

Composite::Custom custom(const std::string& type, bool for_claim = false) {
  return {{type, Truth::yes, "Done"}, for_claim};
}

struct Composition : testing::Test {
  Composition() { root.link(claim).check(); }

  void reconcile_root(const Composite::Reconciled& pass = {}) const { root.send(pass).check(); }
  void reconcile_claim(const Claim::Reconciled& pass = {}) const { claim.send(pass).check(); }

  Handle<Managed> ready_leaf(const Handle<Composite>& parent, std::optional<Failure> failure = {}) {
    const Handle<Managed> leaf = kit->create<Managed>("", "leaf");
    leaf.link(parent).check();
    leaf.send(Managed::Reconciled{
                  .course = Managed::Course::update,
                  .observation = {{.exists = true, .verdict = Managed::Verdict::available()}},
                  .failure = std::move(failure)})
        .check();
    return leaf;
  }

  void TearDown() override { EXPECT_THAT(kit.replay_differences(), IsEmpty()); }

  TestKit kit{Rules::of<Claim>()};
  Handle<Claim> claim = kit->create<Claim>("team", "claim");
  Handle<Composite> root = kit->create<Composite>("", "root");
};

TEST_F(Composition, NamesItsUnreadyChildren) {
  reconcile_root(
      {.children = Children{{.role = "net"}, {.role = "db", .ready = true}, {.role = "dns"}}});
  EXPECT_THAT(root, AllOf(is_synced(), creating("Unready resources: dns, net")));
  reconcile_root({.children = Children{{"c"}, {"b"}, {"a"}}});
  EXPECT_THAT(root, creating("Unready resources: a, b, and c"));
  reconcile_root({.children = Children{{"e"}, {"d"}, {"c"}, {"b"}, {"a"}}});
  EXPECT_THAT(root, creating("Unready resources: a, b, c, and 2 more"));
  reconcile_root({.children = Children{}});
  EXPECT_THAT(root, is_available());
}

TEST_F(Composition, IgnoresTheSyncedConditionOfAChild) {
  const Handle<Managed> leaf = ready_leaf(root, Failure{Stage::update, "denied"});
  reconcile_root({.children = Children{{"db", leaf.name()}}});
  EXPECT_THAT(leaf, is_failing("update failed: denied"));
  EXPECT_THAT(root, AllOf(is_synced(), is_available()));
}

TEST_F(Composition, AnInvalidChildMakesItUnsynced) {
  reconcile_root({.children = Children{{.role = "db", .applied = false}}});
  EXPECT_THAT(root, AllOf(is_failing("Unsynced resources: db"), creating("Unready resources: db")));
  reconcile_root({.children = Children{{.role = "db", .ready = true, .applied = false}}});
  EXPECT_THAT(root, AllOf(is_failing("Unsynced resources: db"), is_available()));
}

TEST_F(Composition, AReadinessOverrideWinsOverTheChildren) {
  reconcile_root({.children = Children{{"db"}}, .ready = true});
  EXPECT_THAT(root, AllOf(is_synced(), is_available()));
  reconcile_root({.ready = false});
  EXPECT_THAT(root, creating(""));
}

TEST_F(Composition, AFatalResultMakesCustomConditionsUnknownAndKeepsReady) {
  reconcile_root(
      {.conditions = {custom("Backup"), custom("Audit"), custom("Healthy")}, .responsive = true});
  reconcile_root({.children = Children{{"db"}}, .failure = Failure{Stage::configure, "x"}});
  EXPECT_THAT(root, AllOf(HasCondition("Backup", true), LacksCondition("Healthy")));
  reconcile_root({.conditions = {custom("Audit")}, .failure = Failure{Stage::compose, "fatal"}});
  EXPECT_THAT(root, AllOf(is_failing("cannot compose resources: fatal"), is_available(),
                          HasCondition("Backup", Truth::unknown, "FatalError"),
                          HasCondition("Audit", true), HasCondition("Responsive", true)));
  EXPECT_EQ(root.send(Composite::Reconciled{.responsive = false,
                                            .failure = Failure{Stage::compose, "x", true}}),
            Outcome::unchanged);
}

TEST_F(Composition, APausedCompositeKeepsItsReadyCondition) {
  reconcile_root();
  root.send(Composite::Specified{.paused = true}).check();
  root.send(DeletionStarted{}).check();
  reconcile_root({.children = Children{{"db"}}, .responsive = false});
  EXPECT_THAT(root, AllOf(is_available(), HasCondition("Synced", false, "ReconcilePaused"),
                          HasCondition("Responsive", false, "WatchCircuitOpen")));
  reconcile_claim();
  EXPECT_THAT(claim, AllOf(is_synced(), is_available()));
}

TEST_F(Composition, IsReleasedWithoutWaitingForItsChildren) {
  ready_leaf(root);
  root.send(DeletionStarted{}).check();
  reconcile_root({.failure = Failure{Stage::remove_finalizer, "denied"}});
  EXPECT_THAT(root, AllOf(IsIn("Deleting"), IsIn("Failing")));
  reconcile_root();
  EXPECT_THAT(root, AllOf(is_synced(), HasCondition("Ready", false, "Deleting"), IsIn("Released")));
}

TEST_F(Composition, AClaimIsSyncedWhileItsCompositeFails) {
  reconcile_root({.failure = Failure{Stage::select_composition, "none matches"}});
  EXPECT_THAT(root, AllOf(LacksCondition("Ready"), IsIn("New"), IsIn("Failing")));
  reconcile_claim();
  EXPECT_THAT(claim, AllOf(is_synced(), waiting()));
}

TEST_F(Composition, AClaimCopiesOnlyTheConditionsMarkedForIt) {
  reconcile_root({.conditions = {custom("Backup", true), custom("Audit")}});
  reconcile_claim({.failure = Failure{Stage::apply_composite, "denied"}});
  EXPECT_THAT(claim.status().conditions, testing::SizeIs(1));
  reconcile_claim({.failure = Failure{Stage::propagate_secret, "denied"}});
  EXPECT_THAT(claim, AllOf(HasCondition("Backup", true), LacksCondition("Audit"),
                           LacksCondition("Ready"), IsIn("Failing")));
  reconcile_claim();
  EXPECT_THAT(claim, AllOf(is_synced(), is_available()));
}

TEST_F(Composition, ReadinessPropagatesOneLevelPerPass) {
  const Handle<Composite> nested = kit->create<Composite>("", "nested");
  nested.link(root).check();
  ready_leaf(nested);
  reconcile_claim();
  reconcile_root();
  nested.send(Composite::Reconciled{}).check();
  EXPECT_THAT(nested, is_available());
  EXPECT_THAT(root, creating("Unready resources: nested"));
  EXPECT_THAT(claim, waiting());
  reconcile_root();
  EXPECT_THAT(claim, waiting());
  reconcile_claim();
  EXPECT_THAT(root, AllOf(is_synced(), is_available()));
  EXPECT_THAT(claim, AllOf(is_synced(), is_available()));
}

TEST_F(Composition, AClaimIsReleasedAtOnceUnlessItCannotReadItsComposite) {
  claim.send(DeletionStarted{}).check();
  reconcile_claim({.failure = Failure{Stage::read_composite, "it is bound to another claim"}});
  EXPECT_THAT(claim, AllOf(IsIn("New"), IsIn("Failing")));
  reconcile_claim({.deleted_composite = true});
  EXPECT_THAT(claim,
              AllOf(is_synced(), HasCondition("Ready", false, "Deleting"), IsIn("Released")));
}

TEST_F(Composition, AForegroundClaimWaitsForItsComposite) {
  reconcile_root();
  claim.send(Claim::Specified{.foreground = true}).check();
  reconcile_claim();
  claim.send(DeletionStarted{}).check();
  reconcile_claim({.deleted_composite = true});
  EXPECT_THAT(claim, is_available());
  reconcile_claim();
  EXPECT_THAT(claim, AllOf(HasCondition("Ready", false, "Deleting"), IsIn("Deleting")));
  EXPECT_FALSE(claim.status().is_up_to_date("Synced"));
  root.remove().check();
  reconcile_claim();
  EXPECT_THAT(claim, IsIn("Released"));
}

TEST(ReadinessChecks, MustAllHoldAndDoNotImplyReady) {
  const Fields fields{{"status.state", "up"}, {"status.port", 80}, {"status.open", false}};
  const Status status{.conditions = {{"Backup", Truth::no}}};
  const auto holds = [&](const std::vector<ReadinessCheck>& checks) {
    return is_ready(checks, fields, status);
  };
  EXPECT_FALSE(holds({}));
  EXPECT_TRUE(is_ready({}, fields, {.conditions = {{"Ready", Truth::yes}}}));
  EXPECT_TRUE(holds({AlwaysReady{}, NonEmpty{"status.open"}, MatchField{"status.state", "up"},
                     MatchField{"status.port", 80}, MatchField{"status.open", false},
                     MatchCondition{"Backup", Truth::no}}));
  for (const ReadinessCheck& failing :
       std::vector<ReadinessCheck>{NonEmpty{"status.other"}, MatchField{"status.other", false},
                                   MatchField{"status.port", "80"}, MatchCondition{}}) {
    EXPECT_FALSE(holds({AlwaysReady{}, failing})) << failing.index();
  }
}

}  // namespace
}  // namespace recount::crossplane
