// Tests of managed resources, driven by ManagedReconciler with a fake provider.
#include <recount/kinds/provider.hpp>
#include <recount/matchers.hpp>
#include <recount/test_kit.hpp>

namespace recount::crossplane {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::StartsWith;
using Course = Managed::Course;
using Observation = Managed::Observation;
using Verdict = Managed::Verdict;
constexpr auto orphan = Managed::DeletionPolicy::orphan;

const Observation absent;
const Observation exists{.exists = true};
const Observation drifted{.exists = true, .up_to_date = false};
const Observation available{.exists = true, .verdict = Verdict::available()};

auto synced() { return HasCondition("Synced", true, "ReconcileSuccess"); }
auto failing(const std::string& start) {
  return HasCondition("Synced", false, "ReconcileError", StartsWith(start));
}
auto ready() { return HasCondition("Ready", true, "Available"); }
auto unready(const std::string& reason) { return HasCondition("Ready", false, reason); }

// Simulates a crash of the process. It is not a std::exception, so the reconciler does not catch
// it.
struct Crash {};

// Records each call, returns a preset observation, and throws from the call named `failing_call`.
struct FakeProvider final : Provider {
  void connect(const External& /*resource*/) override { call("connect"); }
  Observation observe(const External& resource) override {
    call("observe");
    external_name = resource.external_name;
    return observation;
  }
  std::string create(const External& /*resource*/) override {
    call("create");
    during_create();
    return "id-1";
  }
  void update(const External& /*resource*/) override { call("update"); }
  void remove(const External& /*resource*/) override { call("delete"); }

  void call(const std::string& name) {
    calls.push_back(name);
    if (name == failing_call) throw std::runtime_error(error);
  }

  Observation observation;
  std::string failing_call;
  std::string error;
  std::function<void()> during_create = [] {};
  std::vector<std::string> calls;
  std::string external_name;
};

struct ManagedResource : testing::Test {
  // Runs one pass at the time `at` after the start of the test. Returns the provider calls that the
  // pass made.
  std::vector<std::string> run_pass(Duration at, const Observation& observation,
                                    const std::string& failing_call = {},
                                    const std::string& error = {}) {
    kit.advance(TestKit::start + at - kit.now());
    provider.observation = observation;
    provider.failing_call = failing_call;
    provider.error = error;
    provider.calls.clear();
    Pass<Managed> pass(bucket.view().value(), kit.engine(), {});
    std::ignore = ManagedReconciler(provider, options)(pass);
    return provider.calls;
  }

  void make_healthy() {
    run_pass(0s, absent);
    run_pass(40s, available);
  }
  void specify(const Managed::Specified& spec) const { bucket.send(spec).check(); }
  [[nodiscard]] Duration transition_time(const std::string& type) const {
    return bucket.status().condition(type)->last_transition.value() - TestKit::start;
  }

  void TearDown() override { EXPECT_THAT(kit.replay_differences(), IsEmpty()); }

  FakeProvider provider;
  ProviderOptions options;
  TestKit kit{Rules::of<Managed>()};
  Handle<Managed> bucket = kit->create<Managed>(make_name("s3.example/Bucket", "", "b"));
};

TEST_F(ManagedResource, HasNoConditionUntilAPassSetsOne) {
  EXPECT_THAT(bucket.status().conditions, IsEmpty());
  run_pass(0s, absent, "connect", "no key");
  EXPECT_THAT(bucket,
              AllOf(failing("connect failed: no key"), LacksCondition("Ready"), IsIn("New")));
}

TEST_F(ManagedResource, IsCreatedAndThenTakesTheProvidersVerdict) {
  EXPECT_THAT(run_pass(0s, absent), ElementsAre("connect", "observe", "create"));
  EXPECT_THAT(bucket, AllOf(synced(), unready("Creating"), IsIn("Creating")));
  EXPECT_EQ(bucket.data().marks, (Managed::CreateMarks{TestKit::start, TestKit::start}));
  run_pass(40s, available);
  EXPECT_THAT(bucket.status(), AllOf(synced(), ready(), IsIn("Present"), IsIn("InSync")));
  EXPECT_EQ(std::pair(transition_time("Synced"), transition_time("Ready")),
            std::pair(Duration(0s), Duration(40s)));
  EXPECT_EQ(provider.external_name, "id-1");
}

TEST_F(ManagedResource, IsNotCreatedAgainWithinTheGracePeriod) {
  run_pass(0s, absent);
  EXPECT_THAT(run_pass(10s, absent), ElementsAre("connect", "observe"));
  EXPECT_THAT(bucket, AllOf(synced(), unready("Creating")));
  EXPECT_THAT(run_pass(30s, absent), ElementsAre("connect", "observe", "create"));
}

TEST_F(ManagedResource, RetriesAFailedCreate) {
  run_pass(0s, absent, "create", "quota");
  EXPECT_THAT(bucket, AllOf(failing("create failed: quota"), unready("Creating")));
  EXPECT_EQ(run_pass(5s, absent).back(), "create");
  EXPECT_THAT(bucket, AllOf(synced(), unready("Creating")));
  EXPECT_EQ(transition_time("Ready"), 0s);
}

TEST_F(ManagedResource, HaltsAfterACrashInCreateUntilTheMarkIsCleared) {
  run_pass(0s, absent, "create", "which leaves a failed mark of the same instant");
  provider.during_create = [] { throw Crash(); };
  EXPECT_THROW(run_pass(0s, absent), Crash);
  kit.restart();
  EXPECT_THAT(run_pass(20s, absent), IsEmpty());
  EXPECT_THAT(bucket, AllOf(failing("cannot determine creation result"), unready("Creating"),
                            IsIn("Halted")));
  bucket.send(Managed::CreateMarks{}).check();
  run_pass(21s, available);
  EXPECT_THAT(bucket, AllOf(synced(), ready(), IsIn("Present")));
}

TEST_F(ManagedResource, HaltsIfTheProviderCannotTellWhetherItCreated) {
  provider.during_create = [] { throw CreationInDoubt("timeout"); };
  run_pass(0s, absent);
  EXPECT_THAT(bucket, failing("cannot tell how the creation ended: timeout"));
  EXPECT_THAT(run_pass(1s, absent), IsEmpty());
  EXPECT_THAT(bucket, IsIn("Halted"));
}

TEST_F(ManagedResource, ContinuesAfterACrashIfNamesAreDeterministic) {
  bucket.send(Managed::CreateMarks{.pending = kit.now()}).check();
  run_pass(1s, absent);
  options.deterministic_names = true;
  run_pass(2s, absent, "observe", "timeout");
  EXPECT_THAT(bucket, IsIn("Creating"));
  EXPECT_EQ(run_pass(3s, absent).back(), "create");
}

TEST_F(ManagedResource, KeepsTheOutcomeOfACreateThatRacedWithAnEdit) {
  provider.during_create = [&] { specify({.parameters = {{"size", "2"}}}); };
  run_pass(0s, absent);
  EXPECT_FALSE(bucket.data().marks.is_incomplete());
  EXPECT_EQ(bucket.wait_for("Synced", 0s), Waited::timed_out);
}

TEST_F(ManagedResource, IsNotCreatedIfItWasPausedSinceThePassBegan) {
  Pass<Managed> stale(bucket.view().value(), kit.engine(), {});
  specify({.paused = true});
  EXPECT_THROW(std::ignore = ManagedReconciler(provider)(stale), OutcomeError);
  EXPECT_THAT(provider.calls, ElementsAre("connect", "observe"));
}

TEST_F(ManagedResource, ANewErrorMessageMovesTheTransitionTimeOfSyncedOnly) {
  make_healthy();
  run_pass(100s, exists, "observe", "a");
  run_pass(160s, exists, "observe", "b");
  const Sequence head = kit->head();
  run_pass(170s, exists, "observe", "b");
  EXPECT_EQ(kit->head(), head);
  EXPECT_THAT(bucket,
              AllOf(failing("observe failed: b"), ready(), IsIn("Present"), IsIn("Failing")));
  EXPECT_EQ(std::pair(transition_time("Synced"), transition_time("Ready")),
            std::pair(Duration(160s), Duration(40s)));
}

TEST_F(ManagedResource, ANewGenerationMovesTheTransitionTimeOfSyncedOnly) {
  make_healthy();
  specify({.parameters = {{"size", "2"}}});
  EXPECT_EQ(bucket.wait_for("Ready", 0s), Waited::timed_out);
  run_pass(50s, available);
  EXPECT_EQ(bucket.wait_for("Ready", 0s), Waited::met);
  EXPECT_EQ(std::pair(transition_time("Synced"), transition_time("Ready")),
            std::pair(Duration(50s), Duration(40s)));
  EXPECT_EQ(bucket.status().condition("Synced")->observed_generation, 2);
  EXPECT_EQ(bucket.status().condition("Ready")->observed_generation, std::nullopt);
}

TEST_F(ManagedResource, CanBeUnavailableAndSynced) {
  make_healthy();
  run_pass(50s, {.exists = true, .verdict = Verdict::unavailable()});
  EXPECT_THAT(bucket, AllOf(synced(), unready("Unavailable"), IsIn("Present")));
}

TEST_F(ManagedResource, AFailedUpdateLeavesItReady) {
  make_healthy();
  run_pass(50s, drifted, "update", "denied");
  EXPECT_THAT(bucket, AllOf(failing("update failed: denied"), ready()));
}

TEST_F(ManagedResource, APauseMakesNoCallAndBlocksDeletion) {
  make_healthy();
  for (const Managed::Specified& paused : {Managed::Specified{.paused = true}, {.policies = {}}}) {
    specify(paused);
    EXPECT_THAT(run_pass(50s, drifted), IsEmpty());
    EXPECT_THAT(bucket,
                AllOf(HasCondition("Synced", false, "ReconcilePaused"), ready(), IsIn("Paused")));
    specify({});
    run_pass(50s, exists);
    EXPECT_THAT(bucket, AllOf(synced(), ready()));
  }
  specify({.paused = true});
  bucket.send(DeletionStarted{}).check();
  EXPECT_THAT(run_pass(60s, exists), IsEmpty());
  EXPECT_THAT(bucket, IsIn("Present"));
}

TEST_F(ManagedResource, PoliciesForbidCalls) {
  specify({.policies = {"Observe"}});
  EXPECT_THAT(run_pass(0s, absent), ElementsAre("connect", "observe"));
  EXPECT_THAT(bucket, AllOf(failing("observe failed: "), LacksCondition("Ready")));
  specify({.policies = {"Create"}});
  EXPECT_THAT(run_pass(0s, absent), IsEmpty());
  EXPECT_THAT(bucket, AllOf(failing("the management policies"), LacksCondition("Ready")));
  specify({.policies = {"Observe", "Create", "Delete"}});
  make_healthy();
  EXPECT_THAT(run_pass(50s, drifted), ElementsAre("connect", "observe"));
  EXPECT_THAT(bucket, AllOf(synced(), ready()));
}

TEST_F(ManagedResource, LateInitializesOnlyUnsetParametersAndOnlyIfAllowed) {
  const Observation with_defaults{.exists = true, .defaults = {{"size", "1"}, {"zone", "a"}}};
  specify({.parameters = {{"size", "2"}}, .policies = {"Observe"}});
  run_pass(0s, with_defaults);
  EXPECT_EQ(bucket.data().spec.parameters.size(), 1);
  specify({.parameters = {{"size", "2"}}});
  run_pass(0s, with_defaults);
  EXPECT_EQ(bucket.data().spec.parameters, (Parameters{{"size", "2"}, {"zone", "a"}}));
  EXPECT_EQ(bucket.status().condition("Synced")->observed_generation, 4);
}

TEST_F(ManagedResource, IsDeletedReleasedAndRemoved) {
  make_healthy();
  bucket.send(Managed::Finalizers{{"in-use"}}).check();
  bucket.send(DeletionStarted{}).check();
  EXPECT_THAT(run_pass(90s, exists), ElementsAre("connect", "observe"));
  EXPECT_THAT(bucket, AllOf(ready(), IsIn("Present")));
  bucket.send(Managed::Finalizers{}).check();
  run_pass(95s, exists, "delete", "busy");
  EXPECT_THAT(bucket, AllOf(failing("delete failed: busy"), unready("Deleting")));
  EXPECT_EQ(run_pass(100s, available).back(), "delete");
  EXPECT_THAT(bucket, AllOf(synced(), unready("Deleting"), IsIn("Deleting")));
  EXPECT_EQ(run_pass(110s, absent).back(), "observe");
  EXPECT_THAT(bucket, AllOf(synced(), unready("Deleting"), IsIn("Released")));
  run_pass(110s, absent);
  EXPECT_FALSE(bucket.exists());
}

TEST_F(ManagedResource, AnOrphanIsReleasedWithNoCall) {
  specify({.deletion_policy = orphan});
  make_healthy();
  bucket.send(DeletionStarted{}).check();
  EXPECT_THAT(run_pass(50s, exists), IsEmpty());
  EXPECT_THAT(bucket, AllOf(synced(), ready(), IsIn("Released")));
}

TEST_F(ManagedResource, AConflictIsIgnoredOnlyInSomeStages) {
  make_healthy();
  const auto send_failure = [&](Course course, Stage stage, bool conflict) {
    return bucket.send(
        Managed::Reconciled{.course = course, .failure = Failure{stage, "stale", conflict}});
  };
  EXPECT_EQ(send_failure(Course::observe, Stage::add_finalizer, true), Outcome::unchanged);
  EXPECT_EQ(send_failure(Course::release, Stage::remove_finalizer, true), Outcome::unchanged);
  send_failure(Course::update, Stage::publish, true).check();
  EXPECT_THAT(bucket, AllOf(failing("cannot publish: stale"), ready()));
  send_failure(Course::release, Stage::unpublish, false).check();
  EXPECT_THAT(bucket, AllOf(failing("cannot unpublish"), unready("Deleting"), IsIn("Deleting")));
}

TEST(ManagedPolicies, AreTheSetsThatCrossplaneSupports) {
  const std::map<char, std::string> actions{
      {'O', "Observe"}, {'C', "Create"}, {'U', "Update"}, {'D', "Delete"}, {'L', "LateInitialize"}};
  std::vector<std::string> supported;
  for (unsigned subset = 1; subset < 32; ++subset) {
    Managed::Data data{.spec = {.policies = {}}};
    std::string initials;
    for (unsigned bit = 0; const char initial : std::string("OCUDL")) {
      if ((subset >> bit++ & 1U) == 0) continue;
      initials += initial;
      data.spec.policies.push_back(actions.at(initial));
    }
    if (course_of(data, {}) == Course::observe) supported.push_back(initials);
    EXPECT_EQ(course_of(data, {.management_policies = false}), Course::reject_policies);
    EXPECT_EQ(course_of(data, {.supported_policies = {{"Update", "Create"}}}) == Course::observe,
              initials == "CU");
  }
  EXPECT_THAT(supported,
              testing::UnorderedElementsAre("O", "OD", "OU", "OL", "OUL", "OC", "OCU", "OCD", "OCL",
                                            "OCUD", "OCUL", "OCDL", "OCUDL"));
}

TEST(ManagedPolicies, DecideWhetherItIsDeleted) {
  const auto deletes = [](Managed::Policies policies, std::optional<Managed::DeletionPolicy> policy,
                          bool feature = true) {
    const Managed::Data data{.spec = {.policies = std::move(policies), .deletion_policy = policy},
                             .common = {.deleting = true}};
    return course_of(data, {.management_policies = feature}) == Course::observe;
  };
  EXPECT_TRUE(deletes({"*"}, std::nullopt));
  EXPECT_FALSE(deletes({"Observe"}, std::nullopt));
  EXPECT_TRUE(deletes({"Observe", "Delete"}, orphan));
  EXPECT_FALSE(deletes({"*"}, orphan));
  EXPECT_FALSE(deletes({"Observe", "Create"}, Managed::DeletionPolicy::remove));
  EXPECT_TRUE(deletes({}, Managed::DeletionPolicy::remove, false));
  EXPECT_FALSE(deletes({}, orphan, false));
}

TEST(ManagedReconciler, PollsWithoutGrowingTheJournal) {
  FakeProvider provider;
  provider.during_create = [&] { provider.observation = available; };
  TestKit kit(Rules::of<Managed>(),
              [&](Runtime& runtime) { runtime.reconcile<Managed>(ManagedReconciler(provider)); });
  const Handle<Managed> bucket = kit->create<Managed>("", "b");
  kit.run_until_idle();
  EXPECT_THAT(bucket, ready());
  const Sequence head = kit->head();
  provider.calls.clear();
  kit.advance(1h);
  EXPECT_EQ(provider.calls.size(), 2 * 60);
  EXPECT_EQ(kit->head(), head);
}

}  // namespace
}  // namespace recount::crossplane
