// Composites and claims as a host drives them. The scenarios cover them as captures show them.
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

  void compose(const Composite::Reconciled& pass = {}) const { root.send(pass).check(); }
  void bind(const Claim::Reconciled& pass = {}) const { claim.send(pass).check(); }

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
  compose({.children = Children{{.role = "net"}, {.role = "db", .ready = true}, {.role = "dns"}}});
  EXPECT_THAT(root, AllOf(is_synced(), creating("Unready resources: dns, net")));
  compose({.children = Children{{"c"}, {"b"}, {"a"}}});
  EXPECT_THAT(root, creating("Unready resources: a, b, and c"));
  compose({.children = Children{{"e"}, {"d"}, {"c"}, {"b"}, {"a"}}});
  EXPECT_THAT(root, creating("Unready resources: a, b, c, and 2 more"));
  compose({.children = Children{}});
  EXPECT_THAT(root, is_available());
}

TEST_F(Composition, AChildsSyncedIsNoneOfItsBusiness) {
  const Handle<Managed> leaf = ready_leaf(root, Failure{Stage::update, "denied"});
  compose({.children = Children{{"db", leaf.name()}}});
  EXPECT_THAT(leaf, is_failing("update failed: denied"));
  EXPECT_THAT(root, AllOf(is_synced(), is_available()));
}

TEST_F(Composition, AnInvalidChildMakesItUnsynced) {
  compose({.children = Children{{.role = "db", .applied = false}}});
  EXPECT_THAT(root, AllOf(is_failing("Unsynced resources: db"), creating("Unready resources: db")));
  compose({.children = Children{{.role = "db", .ready = true, .applied = false}}});
  EXPECT_THAT(root, AllOf(is_failing("Unsynced resources: db"), is_available()));
}

TEST_F(Composition, AnOverrideDecides) {
  compose({.children = Children{{"db"}}, .ready = true});
  EXPECT_THAT(root, AllOf(is_synced(), is_available()));
  compose({.ready = false});
  EXPECT_THAT(root, creating(""));
}

TEST_F(Composition, AFatalResultDoubtsTheCustomConditionsAndFreezesReady) {
  compose(
      {.conditions = {custom("Backup"), custom("Audit"), custom("Healthy")}, .responsive = true});
  compose({.children = Children{{"db"}}, .failure = Failure{Stage::configure, "x"}});
  EXPECT_THAT(root, AllOf(HasCondition("Backup", true), LacksCondition("Healthy")));
  compose({.conditions = {custom("Audit")}, .failure = Failure{Stage::compose, "fatal"}});
  EXPECT_THAT(root, AllOf(is_failing("cannot compose resources: fatal"), is_available(),
                          HasCondition("Backup", Truth::unknown, "FatalError"),
                          HasCondition("Audit", true), HasCondition("Responsive", true)));
  EXPECT_EQ(root.send(Composite::Reconciled{.responsive = false,
                                            .failure = Failure{Stage::compose, "x", true}}),
            Outcome::unchanged);
}

TEST_F(Composition, APauseFreezesItsLevel) {
  compose();
  root.send(Composite::Specified{.paused = true}).check();
  root.send(DeletionStarted{}).check();
  compose({.children = Children{{"db"}}, .responsive = false});
  EXPECT_THAT(root, AllOf(is_available(), HasCondition("Synced", false, "ReconcilePaused"),
                          HasCondition("Responsive", false, "WatchCircuitOpen")));
  bind();
  EXPECT_THAT(claim, AllOf(is_synced(), is_available()));
}

TEST_F(Composition, IsReleasedWithoutWaitingForItsChildren) {
  ready_leaf(root);
  root.send(DeletionStarted{}).check();
  compose({.failure = Failure{Stage::remove_finalizer, "denied"}});
  EXPECT_THAT(root, AllOf(IsIn("Deleting"), IsIn("Failing")));
  compose();
  EXPECT_THAT(root, AllOf(is_synced(), HasCondition("Ready", false, "Deleting"), IsIn("Released")));
}

TEST_F(Composition, AClaimIsSyncedOverAFailingComposite) {
  compose({.failure = Failure{Stage::select_composition, "none matches"}});
  EXPECT_THAT(root, AllOf(LacksCondition("Ready"), IsIn("New"), IsIn("Failing")));
  bind();
  EXPECT_THAT(claim, AllOf(is_synced(), waiting()));
}

TEST_F(Composition, AClaimCopiesTheConditionsAimedAtIt) {
  compose({.conditions = {custom("Backup", true), custom("Audit")}});
  bind({.failure = Failure{Stage::apply_composite, "denied"}});
  EXPECT_THAT(claim.status().conditions, testing::SizeIs(1));
  bind({.failure = Failure{Stage::propagate_secret, "denied"}});
  EXPECT_THAT(claim, AllOf(HasCondition("Backup", true), LacksCondition("Audit"),
                           LacksCondition("Ready"), IsIn("Failing")));
  bind();
  EXPECT_THAT(claim, AllOf(is_synced(), is_available()));
}

TEST_F(Composition, ReadinessRisesOneLevelAPass) {
  const Handle<Composite> nested = kit->create<Composite>("", "nested");
  nested.link(root).check();
  ready_leaf(nested);
  bind();
  compose();
  nested.send(Composite::Reconciled{}).check();
  EXPECT_THAT(nested, is_available());
  EXPECT_THAT(root, creating("Unready resources: nested"));
  EXPECT_THAT(claim, waiting());
  compose();
  EXPECT_THAT(claim, waiting());
  bind();
  EXPECT_THAT(root, AllOf(is_synced(), is_available()));
  EXPECT_THAT(claim, AllOf(is_synced(), is_available()));
}

TEST_F(Composition, AClaimIsReleasedAtOnceUnlessItCannotReadItsComposite) {
  claim.send(DeletionStarted{}).check();
  bind({.failure = Failure{Stage::read_composite, "it is bound to another claim"}});
  EXPECT_THAT(claim, AllOf(IsIn("New"), IsIn("Failing")));
  bind({.deleted_composite = true});
  EXPECT_THAT(claim,
              AllOf(is_synced(), HasCondition("Ready", false, "Deleting"), IsIn("Released")));
}

TEST_F(Composition, AForegroundClaimWaitsForItsComposite) {
  compose();
  claim.send(Claim::Specified{.foreground = true}).check();
  bind();
  claim.send(DeletionStarted{}).check();
  bind({.deleted_composite = true});
  EXPECT_THAT(claim, is_available());
  bind();
  EXPECT_THAT(claim, AllOf(HasCondition("Ready", false, "Deleting"), IsIn("Deleting")));
  EXPECT_FALSE(claim.status().is_up_to_date("Synced"));
  root.remove().check();
  bind();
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
