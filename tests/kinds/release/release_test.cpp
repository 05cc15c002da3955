// Tests the rules of a ClusterVersion that a host drives: lanes, gates, grace periods and checks.
#include <fmt/format.h>

#include <recount/matchers.hpp>

#include "tests/support/release_kit.hpp"

namespace recount::release {
namespace {

using namespace std::chrono_literals;
using test::manifest;
using test::ReleaseKit;
using testing::AllOf;
using testing::HasSubstr;
using testing::StartsWith;
using CV = ClusterVersion;
using Manifests = std::vector<Manifest>;
using enum Truth;

const std::string old_version = "7.1.3";
const std::string new_version = "7.2.0";
const std::vector<std::string> all_operators{"base", "api", "store",
                                             "mail", "web", "machine-config"};

Manifests ten_manifests() {
  return {manifest("0000_10_base_00.yaml", "Namespace"),
          gate("0000_10_base_01.yaml", "base"),
          manifest("0000_20_api_00.yaml", "apps/Deployment", "default", "api"),
          gate("0000_20_api_01.yaml", "api"),
          manifest("0000_20_store_00.yaml", "apps/Deployment", "default", "store"),
          gate("0000_20_store_01.yaml", "store"),
          gate("0000_50_mail_00.yaml", "mail"),
          gate("0000_50_web_00.yaml", "web"),
          manifest("0000_80_machine-config_00.yaml", "apps/Deployment", "default", "machines"),
          gate("0000_80_machine-config_01.yaml", "machine-config")};
}

void report_all(ReleaseKit& kit, const std::string& at,
                const std::vector<std::string>& names = all_operators) {
  for (const std::string& name : names) kit.report(name, at);
}

void install(ReleaseKit& kit, const std::string& at = old_version) {
  report_all(kit, at);
  kit.request(at, ten_manifests());
  ASSERT_THAT(kit.version, IsIn("Reconciling"));
}

// Formats a plan like "1-2 | 3-4 5-6". Bars separate the stages, and spaces separate the lanes.
std::string format_plan(const Manifests& manifests, Mode mode, bool is_serial = false) {
  std::string text;
  for (const Payload payload(manifests); const Stage& stage : payload.plan(mode, is_serial)) {
    if (!text.empty()) text += " |";
    for (const Lane& lane : stage) text += fmt::format(" {}-{}", lane.first + 1, lane.end);
  }
  return text.substr(1);
}

TEST(Payload, AFileNameGivesALevelAndAComponent) {
  EXPECT_EQ(place_of("0000_20_api-server_03_x.yaml"), (Place{"20", "api-server"}));
  EXPECT_EQ(place_of("0000_90_web_proxy_00.yaml"), (Place{"90", "web"}));
  for (const char* file :
       {"0000_10_widget.crd.yaml", "0000_50_a--b_x.yaml", "0000_xx_a_b.yaml", "0000_", "0000_10"})
    EXPECT_EQ(place_of(file), std::nullopt) << file;
}

TEST(Payload, OnlyAnUpgradeWaitsForEachLevel) {
  EXPECT_EQ(format_plan(ten_manifests(), Mode::updating), "1-2 | 3-4 5-6 | 7-7 8-8 | 9-10");
  EXPECT_EQ(format_plan(ten_manifests(), Mode::initializing), "1-2 3-4 5-6 7-7 8-8 9-10");
  EXPECT_EQ(format_plan(ten_manifests(), Mode::reconciling), "1-2 3-4 5-6 7-7 8-8 9-10");
  EXPECT_EQ(format_plan(ten_manifests(), Mode::updating, true), "1-10");
}

TEST(Payload, AFileNameWithoutALevelGetsItsOwnStage) {
  Manifests manifests;
  for (const char* file : {"a_1.yaml", "b_1.yaml", "c.crd.yaml", "d_1.yaml", "e_1.yaml"})
    manifests.push_back(manifest(std::string("0000_10_") + file, "ConfigMap"));
  EXPECT_EQ(format_plan(manifests, Mode::updating), "1-1 2-2 | 3-3 | 4-4 5-5");
}

TEST(Payload, AJobGetsItsOwnStageEvenInAnInstall) {
  const Manifests manifests{gate("0000_10_a_1.yaml", "a"), manifest("0000_10_b_1.yaml", "Secret"),
                            manifest("0000_20_c_1.yaml", "batch/Job"),
                            manifest("0000_30_d_1.yaml", "Secret"),
                            manifest("0000_40_e_1.yaml", "Secret")};
  EXPECT_EQ(format_plan(manifests, Mode::initializing), "1-1 2-2 | 3-3 | 4-4 5-5");
  ReleaseKit kit;
  kit.request(new_version, manifests);
  EXPECT_EQ(kit.fates(), "FDBBB");
}

// Returns the reason for which an operator's gate fails, or "" if it passes. A second gate, which
// never passes, keeps the ClusterVersion in `mode`.
std::string gate_reason(const ClusterOperator::Observed* seen, std::string_view profile = "current",
                        Mode mode = Mode::updating,
                        const Versions& expected = {{"operator", new_version}}) {
  ReleaseKit kit({profile});
  if (mode != Mode::initializing) kit.request(old_version, {});
  Manifests manifests{gate("0000_10_a_1.yaml", "a"), gate("0000_20_b_1.yaml", "absent")};
  manifests[0].versions = expected;
  if (seen != nullptr) kit.report("a", *seen);
  kit.request(new_version, manifests);
  EXPECT_THAT(kit.version, IsIn(std::string(name_of(mode))));
  return kit.fates()[0] == 'D' ? "" : kit.version.data().pass.faults.at(0).reason;
}

std::string gate_reason_with(const std::string& at, const std::map<std::string, Truth>& conditions,
                             std::string_view profile = "current", Mode mode = Mode::updating) {
  ClusterOperator::Observed seen{.versions = {{"operator", at}}};
  for (const auto& [type, status] : conditions) seen.conditions.push_back({type, status});
  return gate_reason(&seen, profile, mode);
}

TEST(Gate, ProgressingBlocksOnlyUnderThe2019Rules) {
  const std::map<std::string, Truth> busy{
      {"Available", yes}, {"Degraded", no}, {"Progressing", yes}};
  EXPECT_EQ(gate_reason_with(new_version, busy), "");
  EXPECT_EQ(gate_reason_with(new_version, busy, "doc2019"), "ClusterOperatorNotAvailable");
  EXPECT_EQ(gate_reason_with(new_version, busy, "doc2019", Mode::initializing), "");
}

TEST(Gate, AnInstallWaitsForVersionsOnlyUnderThe2019Rules) {
  const auto behind = ClusterOperator::healthy_at(old_version);
  EXPECT_EQ(gate_reason(&behind, "current", Mode::initializing), "");
  EXPECT_EQ(gate_reason(&behind, "doc2019", Mode::initializing), "ClusterOperatorNotAvailable");
}

TEST(Gate, AnAbsentOperatorOrUnknownConditionBlocks) {
  EXPECT_EQ(gate_reason(nullptr), "ClusterOperatorNotAvailable");
  EXPECT_EQ(gate_reason_with(new_version, {}), "ClusterOperatorNotAvailable");
  EXPECT_EQ(gate_reason_with(new_version, {{"Available", yes}}), "ClusterOperatorDegraded");
  EXPECT_EQ(gate_reason_with(new_version, {{"Available", yes}, {"Degraded", unknown}}),
            "ClusterOperatorDegraded");
}

TEST(Gate, TheFirstFaultNamesTheReason) {
  EXPECT_EQ(gate_reason_with(old_version, {{"Available", no}, {"Degraded", yes}}),
            "ClusterOperatorNotAvailable");
  EXPECT_EQ(gate_reason_with(old_version, {{"Available", yes}, {"Degraded", yes}}),
            "ClusterOperatorDegraded");
  EXPECT_EQ(gate_reason_with(old_version, {{"Available", yes}, {"Degraded", no}}),
            "ClusterOperatorUpdating");
  EXPECT_EQ(gate_reason_with(new_version, {{"Available", no}, {"Degraded", yes}}, "doc2019"),
            "ClusterOperatorDegraded");
}

TEST(Gate, EveryExpectedVersionMustMatchAndOthersAreIgnored) {
  const Versions expected{{"operator", new_version}, {"proxy", "3.1"}};
  auto seen = ClusterOperator::healthy_at(new_version);
  EXPECT_EQ(gate_reason(&seen, "current", Mode::updating, expected), "ClusterOperatorUpdating");
  seen.versions["proxy"] = "3.0";
  EXPECT_EQ(gate_reason(&seen, "current", Mode::updating, expected), "ClusterOperatorUpdating");
  seen.versions = {{"operator", new_version}, {"proxy", "3.1"}, {"cache", "9"}};
  EXPECT_EQ(gate_reason(&seen, "current", Mode::updating, expected), "");
  for (const Mode mode : {Mode::initializing, Mode::updating}) {
    EXPECT_EQ(gate_reason(&seen, "current", mode, {}), "ClusterOperatorNoVersions");
    EXPECT_EQ(gate_reason(&seen, "doc2019", mode, {}), "");
  }
}

TEST(Gate, FailingReplacesDegradedOnlyUnderThe2019Rules) {
  const std::map<std::string, Truth> early{
      {"Available", yes}, {"Progressing", no}, {"Failing", no}};
  EXPECT_EQ(gate_reason_with(new_version, early, "doc2019"), "");
  EXPECT_EQ(gate_reason_with(new_version, early), "ClusterOperatorDegraded");
}

struct Upgrade : testing::Test {
  void SetUp() override {
    install(kit);
    kit.advance(1h);
    began = kit.now();
    kit.request(new_version, ten_manifests());
  }

  ReleaseKit kit;
  Time began;
};

TEST_F(Upgrade, WaitsAtTheFirstLevelThatIsNotDone) {
  kit.advance(1min);
  kit.report("base", new_version);
  EXPECT_EQ(kit.fates(), "DDDFDFBBBB");
  EXPECT_THAT(kit.version, AllOf(HasCondition("Failing", false), HasCondition("Available", true),
                                 HasCondition("Progressing", true, "ClusterOperatorsUpdating")));
  EXPECT_EQ(kit.condition("Progressing").message,
            "Working towards 7.2.0: 4 of 10 done (40% complete), waiting on api, store");
  EXPECT_EQ(kit.condition("Available").message, "Done applying 7.1.3");
}

TEST_F(Upgrade, ToleratesADegradedOperatorFor40MinutesAcrossAJournalReopen) {
  report_all(kit, new_version, {"base", "api"});
  kit.report("store", new_version, {{"Degraded", yes}});
  kit.restart(20min);
  kit.advance(20min);
  EXPECT_THAT(kit.version, HasCondition("Failing", false));
  EXPECT_EQ(
      kit.condition("Progressing").message,
      "Working towards 7.2.0: 5 of 10 done (50% complete), waiting up to 40 minutes on store");
  kit.advance(1s);
  EXPECT_THAT(kit.version, AllOf(HasCondition("Failing", true, "ClusterOperatorDegraded"),
                                 HasCondition("Progressing", true)));
  EXPECT_EQ(kit.condition("Failing").message, "Cluster operator store is degraded");
  EXPECT_EQ(kit.condition("Progressing").message,
            "Unable to apply 7.2.0: wait has exceeded 40 minutes for these operators: store");

  kit.version.send(CV::ControllerRestarted{}).check();
  EXPECT_THAT(kit.version, AllOf(IsIn("Updating"), HasCondition("Failing", false)));
}

TEST_F(Upgrade, AWaitClockStartsWhenItsLaneIsReachedAndSurvivesAChangeOfError) {
  kit.advance(10min);
  report_all(kit, new_version, {"base", "api", "store", "mail"});
  kit.advance(30min);
  EXPECT_THAT(kit.version, AllOf(HasCondition("Failing", false), HasCount("done", 7)));
  kit.advance(1s);
  EXPECT_THAT(kit.version, AllOf(HasCondition("Failing", unknown, "SlowClusterOperator"),
                                 HasCondition("Progressing", true, "ClusterOperatorUpdating")));
  EXPECT_THAT(kit.condition("Progressing").message,
              testing::EndsWith("waiting on web over 30 minutes which is longer than expected"));
  kit.report("web", old_version, {{"Degraded", yes}});
  EXPECT_THAT(kit.version, HasCondition("Failing", false));
  kit.advance(10min);
  EXPECT_THAT(kit.version, HasCondition("Failing", true));
}

TEST_F(Upgrade, GivesMachineConfig90Minutes) {
  kit.advance(20min);
  report_all(kit, new_version, {"base", "api", "store", "mail", "web"});
  kit.advance(90min);
  EXPECT_THAT(kit.version, AllOf(HasCondition("Failing", false), HasCount("done", 9)));
  kit.advance(1s);
  EXPECT_THAT(kit.version, HasCondition("Failing", unknown));
}

TEST_F(Upgrade, HasNoGracePeriodForAnUnavailableOperator) {
  kit.advance(1min);
  report_all(kit, new_version, {"base", "store"});
  kit.report("api", old_version, {{"Available", no}});
  EXPECT_THAT(kit.version, AllOf(HasCondition("Failing", true, "ClusterOperatorNotAvailable"),
                                 HasCount("done", 5), HasCondition("Available", true)));
  EXPECT_EQ(kit.condition("Failing").message, "Cluster operator api is not available");
}

TEST_F(Upgrade, HasNoGracePeriodForSeveralErrors) {
  kit.report("base", new_version);
  kit.report("api", new_version, {{"Degraded", yes}});
  EXPECT_THAT(kit.version, AllOf(HasCondition("Failing", true, "ClusterOperatorDegraded"),
                                 HasCondition("Progressing", true, "MultipleErrors")));
  kit.report("store", new_version, {{"Available", no}});
  EXPECT_EQ(kit.condition("Failing").message,
            "Multiple errors are preventing progress:\n* Cluster operator api is degraded\n"
            "* Cluster operator store is not available");
}

TEST_F(Upgrade, HasNoGracePeriodAfterItCompletes) {
  kit.advance(25min);
  report_all(kit, new_version);
  const History history = kit.version.data().history;
  ASSERT_EQ(history.size(), 2);
  EXPECT_EQ(history[0], (Update{new_version, "image:7.2.0", true, began, began + 25min}));
  EXPECT_TRUE(history[1].is_completed);
  EXPECT_THAT(kit.version, AllOf(IsIn("Reconciling"), HasCondition("Progressing", false)));
  EXPECT_EQ(kit.condition("Progressing").message, "Cluster version is 7.2.0");
  EXPECT_EQ(kit.condition("Progressing").last_transition, began + 25min);
  EXPECT_EQ(kit.condition("Available").message, "Done applying 7.2.0");
  EXPECT_EQ(kit.condition("Available").last_transition, TestKit::start);

  kit.report("web", new_version, {{"Degraded", yes}});
  EXPECT_THAT(kit.version,
              AllOf(HasCondition("Failing", true, "ClusterOperatorDegraded"), IsIn("Reconciling"),
                    HasCondition("Progressing", false), HasCount("done", 9)));
  EXPECT_THAT(kit.condition("Progressing").message, StartsWith("Error while reconciling 7.2.0: "));
  EXPECT_EQ(kit.version.data().history, history);
}

TEST_F(Upgrade, SkipsWhatIsUnmanagedAndIsBlockedByABrokenDeployment) {
  const Manifests manifests = ten_manifests();
  kit.version.send(CV::SettingsChanged{{.unmanaged = {manifests[1].object}}}).check();
  EXPECT_EQ(kit.fates(), "DSDFDFBBBB");
  kit.version
      .send(CV::WorkloadObserved{manifests[2].object, {{"Available", no}, {"Progressing", no}}})
      .check();
  EXPECT_EQ(kit.fates(), "DSFBDFBBBB");
  EXPECT_THAT(kit.version, HasCondition("Failing", true, "WorkloadNotAvailable"));
  kit.version
      .send(CV::WorkloadObserved{manifests[2].object, {{"Available", no}, {"Progressing", yes}}})
      .check();
  EXPECT_EQ(kit.fates(), "DSDFDFBBBB");
}

TEST_F(Upgrade, StaysPartialIfAbandoned) {
  kit.advance(5min);
  kit.request("7.3.0", ten_manifests());
  EXPECT_THAT(kit.condition("ReleaseAccepted").message, HasSubstr("UpdateInProgress"));
  kit.request("7.2.1", ten_manifests());
  const History history = kit.version.data().history;
  ASSERT_EQ(history.size(), 3);
  EXPECT_EQ(history[1], (Update{new_version, "image:7.2.0", false, began, began + 5min}));
}

TEST(Upgrade2019, ToleratesAnUnavailableOperatorWhileThereIsProgress) {
  ReleaseKit kit({"doc2019"});
  install(kit);
  kit.request("9.0.0", ten_manifests());
  kit.advance(9min);
  kit.report("base", "9.0.0");
  kit.advance(10min);
  EXPECT_THAT(kit.version, AllOf(IsIn("Updating"), HasCondition("Failing", false)));
  kit.advance(1s);
  EXPECT_THAT(kit.version, HasCondition("Failing", true, "ClusterOperatorsNotAvailable"));
  kit.advance(36min);
  kit.report("api", "9.0.0");
  EXPECT_THAT(kit.version, HasCondition("Failing", false));
  kit.advance(5min);
  EXPECT_THAT(kit.version, HasCondition("Failing", true));
}

TEST(Install, RunsAllLanesInParallelAndCompletesDespiteADegradedOperator) {
  ReleaseKit kit;
  report_all(kit, new_version);
  kit.report("base", ClusterOperator::Observed());
  kit.report("web", new_version, {{"Degraded", yes}});
  kit.request(new_version, ten_manifests());
  EXPECT_EQ(kit.fates(), "DFDDDDDDDD");
  EXPECT_THAT(kit.version, AllOf(HasCondition("Available", false), HasCondition("Failing", true)));
  EXPECT_EQ(kit.condition("Failing").message, "Cluster operator base is not available");
  kit.report("base", new_version);
  EXPECT_THAT(kit.version, AllOf(IsIn("Reconciling"), HasCondition("Available", true),
                                 HasCondition("Failing", true, "ClusterOperatorDegraded")));
  EXPECT_TRUE(kit.version.data().history.at(0).is_completed);
}

TEST(Install, DefersAnUpdateRequestUntilItCompletes) {
  ReleaseKit kit;
  kit.request(old_version, ten_manifests());
  kit.request(new_version, ten_manifests());
  EXPECT_EQ(kit.version.data().target.version, old_version);
  report_all(kit, old_version);
  EXPECT_THAT(kit.version, IsIn("Updating"));
  EXPECT_EQ(kit.version.data().target.version, new_version);
}

struct Checks : testing::Test {
  void SetUp() override {
    install(kit);
    kit.report("store", old_version, {{"Upgradeable", no}});
    kit.report("web", old_version, {{"Available", no}});
  }

  ReleaseKit kit;
};

TEST_F(Checks, AllowAPatchUpdate) {
  kit.request("7.1.4", ten_manifests());
  EXPECT_THAT(kit.version,
              AllOf(IsIn("Updating"), HasCondition("ReleaseAccepted", true, "PayloadLoaded")));
}

TEST_F(Checks, BlockAMinorUpdateWhileAnOperatorIsNotUpgradeable) {
  kit.request(new_version, ten_manifests());
  EXPECT_THAT(kit.version, AllOf(IsIn("Reconciling"), HasCondition("Upgradeable", false),
                                 HasCondition("ReleaseAccepted", false, "PreconditionChecks")));
  EXPECT_EQ(kit.version.data().history.size(), 1);
  kit.report("store", old_version, {{"Upgradeable", unknown}});
  EXPECT_THAT(kit.version, AllOf(IsIn("Updating"), HasCondition("ReleaseAccepted", true)));
}

TEST_F(Checks, AreOverriddenByForceButGatesAreNot) {
  kit.request(new_version, ten_manifests(), true);
  const Update head = kit.version.data().history.at(0);
  EXPECT_FALSE(head.is_completed);
  EXPECT_THAT(head.accepted_risks, HasSubstr("Forced through blocking failures: "));
  report_all(kit, new_version, {"base", "api", "store", "mail", "machine-config"});
  EXPECT_EQ(kit.fates(), "DDDDDDDFBB");
}

TEST_F(Checks, RejectAPayloadThatIsMissingOrUnsigned) {
  kit.version.send(CV::UpdateRequested{{"7.1.4"}}).check();
  EXPECT_THAT(kit.version, HasCondition("ReleaseAccepted", unknown));
  kit.version.send(CV::PayloadRejected{{"LoadPayload", "it is cut short"}}).check();
  EXPECT_THAT(kit.version, HasCondition("ReleaseAccepted", false, "LoadPayload"));
  kit.version.send(CV::PayloadLoaded{"7.1.4", Payload(ten_manifests()), false}).check();
  EXPECT_THAT(kit.version, HasCondition("ReleaseAccepted", false, "RetrievePayload"));
  kit.version.send(CV::UpdateRequested{{.version = "7.1.4", .force = true}}).check();
  EXPECT_THAT(kit.version, IsIn("Updating"));
}

TEST(VersionChecks, AllowOnlyOneStepBackOrOneMinorForward) {
  for (const auto& [wanted, reason] :
       std::map<std::string, std::string>{{"7.1.1", ""},
                                          {"7.1.10", ""},
                                          {"7.2.0-rc.1", ""},
                                          {"7.1.2", "LowDesiredVersion"},
                                          {"7.1.3-rc.1", "LowDesiredVersion"},
                                          {"7.0.9", "LowDesiredVersion"},
                                          {"7.3.0", "MultipleMinorVersionsUpdate"},
                                          {"8.0.0", "MajorVersionUpdate"}}) {
    ReleaseKit kit;
    for (const char* version : {"7.0.9", "7.1.1", "7.1.3"}) install(kit, version);
    kit.request(wanted, ten_manifests());
    EXPECT_THAT(kit.version, HasCondition("ReleaseAccepted", reason.empty())) << wanted;
    EXPECT_THAT(kit.condition("ReleaseAccepted").message, HasSubstr(reason)) << wanted;
  }
}

TEST(ReleaseHistory, HasAtMost100EntriesAndKeepsTheLastThatCompleted) {
  ReleaseKit kit;
  install(kit);
  for (int patch = 4; patch < 120; ++patch)
    kit.request(fmt::format("7.1.{}", patch), ten_manifests());
  EXPECT_EQ(kit.version.data().history.size(), 100);
  EXPECT_EQ(kit.condition("Available").message, "Done applying 7.1.3");
}

Manifests six_manifests(const std::string& label_of_addons = "") {
  Manifests manifests{manifest("0000_10_core_00.yaml", "Namespace", "", "core"),
                      manifest("0000_10_core_01.yaml", "apps/Deployment", "core", "op"),
                      manifest("0000_30_ext_00.yaml", "Namespace", "", "addons"),
                      manifest("0000_30_ext_01.yaml", "OperatorGroup", "addons", "global"),
                      manifest("0000_30_ext_02.yaml", "ClusterRole"),
                      manifest("0000_50_ui_00.yaml", "ConfigMap", "core", "ui")};
  manifests[0].run_level_label = "1";
  manifests[2].run_level_label = label_of_addons;
  return manifests;
}

TEST(NamespaceGate, BlocksLaterManifestsUntilTheApiServerIsUp) {
  ReleaseKit kit({"serial", "namespace-gate"});
  kit.request(new_version, six_manifests());
  EXPECT_EQ(kit.fates(), "DDDFBB");
  EXPECT_THAT(kit.version, HasCondition("Failing", true, "UpdatePayloadResourceForbidden"));
  EXPECT_EQ(kit.condition("Failing").message,
            "Could not update operatorgroup \"addons/global\" (4 of 6): the server has forbidden "
            "updates to this resource");
  kit.report("openshift-apiserver", new_version);
  EXPECT_EQ(kit.fates(), "DDDDDD");
}

TEST(NamespaceGate, BlocksNothingWithTheLabelAndOnlyOneLaneWhenStaged) {
  ReleaseKit labelled({"serial", "namespace-gate"});
  labelled.request(new_version, six_manifests("1"));
  EXPECT_EQ(labelled.fates(), "DDDDDD");
  ReleaseKit side_by_side({"namespace-gate"});
  side_by_side.request(new_version, six_manifests());
  EXPECT_EQ(side_by_side.fates(), "DDDFBD");
}

TEST(Writes, AreOfferedOnePerLaneAndRefusedOutOfOrder) {
  ReleaseKit kit;
  install(kit);
  kit.needs_writes = true;
  kit.request(new_version, ten_manifests());
  const auto due = [&] { return kit.version.data().pass.writes; };
  ASSERT_EQ(due().size(), 1);
  const Write first = due()[0];
  const Write early{task_at(Payload(ten_manifests()), 2), first.round};
  EXPECT_EQ(kit.version.send(CV::ManifestApplied{early}), Outcome::refused);

  kit.version.send(CV::ManifestFailed{first, WriteError::conflict}).check();
  EXPECT_EQ(kit.condition("Failing").message,
            "Could not update namespace \"it\" (1 of 10): someone else is updating this resource");
  EXPECT_EQ(due(), std::vector{first});
  kit.version.send(CV::ManifestApplied{first}).check();
  EXPECT_TRUE(due().empty());
  kit.report("base", new_version);
  EXPECT_EQ(due().size(), 2);

  kit.request("7.2.1", ten_manifests());
  EXPECT_EQ(kit.version.send(CV::ManifestApplied{first}), Outcome::refused);
}

TEST(ReleaseProfiles, AlternativesExcludeEachOther) {
  EXPECT_THAT(
      [] { ReleaseKit({"current", "serial", "doc2019"}); },
      testing::ThrowsMessage<UsageError>(HasSubstr("current and doc2019 exclude each other")));
}

}  // namespace
}  // namespace recount::release
