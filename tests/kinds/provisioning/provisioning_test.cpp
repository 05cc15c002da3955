// Tests a provisioning request that a host drives, under the 2024 rules and the 2026 rules.
#include <recount/matchers.hpp>

#include "tests/support/request_kit.hpp"

namespace recount::provisioning {
namespace {

using namespace std::chrono_literals;
using enum Stage;
using enum Policy::Remediation;
using testing::ElementsAre;
using testing::IsEmpty;

struct Requests : testing::Test, test::RequestKit {
  using RequestKit::RequestKit;

  [[nodiscard]] std::vector<std::string> all_conditions() const {
    std::vector<std::string> found;
    for (const auto& [stage, condition] : standing().conditions) found.push_back(of(stage));
    return found;
  }
  [[nodiscard]] Phase phase() const { return standing().phase; }
  void TearDown() override { EXPECT_THAT(replay_differences(), IsEmpty()); }
};

const std::string done = "T/Completed";

struct ClusterRequest : Requests {
  ClusterRequest() : Requests(Request::kind_of_2024) {}

  void await_hardware() {
    pass();
    hardware("InProgress");
    pass();
  }
  void get_hardware() {
    await_hardware();
    hardware("Completed");
    pass();
  }
  void install() {
    get_hardware();
    instance("InProgress");
    policy(false);
    pass();
  }
};

TEST_F(ClusterRequest, AFailedValidationIsTheOnlyCondition) {
  make_invalid_edit();
  pass();
  EXPECT_THAT(all_conditions(), ElementsAre("F/Failed"));
  EXPECT_THAT(request, HasCondition("ClusterRequestValidated", false, "Failed", "bad input"));
  EXPECT_THAT(request.status().states, ElementsAre("Invalid", "NotStarted"));
  EXPECT_EQ(phase(), Phase::none);
}

TEST_F(ClusterRequest, AFailedRenderingEndsThePass) {
  make_invalid_edit(rendering);
  pass();
  EXPECT_THAT(all_conditions(), ElementsAre(done, "F/Failed"));
}

TEST_F(ClusterRequest, FailedResourcesEndThePass) {
  make_invalid_edit(resources);
  pass();
  EXPECT_THAT(all_conditions(), ElementsAre(done, done, "F/Failed"));
}

TEST_F(ClusterRequest, ANodePoolWithNoConditionsAddsNoCondition) {
  pass();
  put<Hardware>({});
  pass();
  EXPECT_THAT(all_conditions(), ElementsAre(done, done, done, done));
  EXPECT_THAT(request, HasCondition("HardwareTemplateRendered", true));
  put<Hardware>({{condition("Other", "Completed")}});
  pass();
  EXPECT_EQ(of(Stage::hardware), "U/Unknown");
}

TEST_F(ClusterRequest, NoInstanceIsOrderedBeforeTheHardwareIsProvisioned) {
  await_hardware();
  EXPECT_EQ(of(Stage::hardware), "F/InProgress");
  EXPECT_THAT(provisioning::orders(request.data()), ElementsAre(Order::apply_hardware));
}

TEST_F(ClusterRequest, AStubHardwareManagerIsNotWaitedFor) {
  pass();
  put<Hardware>({{condition("Provisioned", "InProgress")}}, "hwmgr");
  pass();
  EXPECT_TRUE(orders(Order::apply_instance));
}

TEST_F(ClusterRequest, TheInstanceFollowsTheHardware) {
  get_hardware();
  EXPECT_THAT(all_conditions(), ElementsAre(done, done, done, done, done, "U/Unknown"));
  EXPECT_TRUE(orders(Order::apply_instance));
}

TEST_F(ClusterRequest, AfterAnInvalidEditTheHardwareIsTrackedAndNothingIsOrdered) {
  await_hardware();
  make_invalid_edit();
  EXPECT_THAT(provisioning::orders(request.data()), IsEmpty());
  hardware("Completed");
  pass();
  EXPECT_THAT(all_conditions(), ElementsAre("F/Failed", done, done, done, done));
  EXPECT_THAT(provisioning::orders(request.data()), IsEmpty());
}

TEST_F(ClusterRequest, PoliciesAreTrackedDuringTheInstallationWhichHasNoLimit) {
  install();
  advance(24h);
  EXPECT_EQ(of(processing), done);
  EXPECT_EQ(of(installation), "F/InProgress");
  EXPECT_EQ(of(configuration), "F/InProgress");
  policy(false, inform);
  pass();
  EXPECT_EQ(of(configuration), "F/OutOfDate");
}

TEST_F(ClusterRequest, AfterAnInvalidEditTheInstallationIsTracked) {
  install();
  make_invalid_edit();
  instance("Completed");
  pass();
  EXPECT_EQ(of(validation), "F/Failed");
  EXPECT_EQ(of(installation), done);
  EXPECT_EQ(of(configuration), "F/InProgress");
  EXPECT_THAT(request.status().states, ElementsAre("Invalid", "Configuring"));
}

TEST_F(ClusterRequest, AfterAnInvalidEditThePoliciesAreTracked) {
  install();
  make_invalid_edit(rendering);
  instance("Completed");
  policy(true);
  put<ManagedCluster>({.is_ztp_done = true});
  pass();
  EXPECT_THAT(all_conditions(), ElementsAre(done, "F/Failed", done, done, done, done, done, done));
  EXPECT_EQ(standing().is_ztp_done, true);
}

TEST_F(ClusterRequest, NothingIsTrackedInAPassWithAnInternalError) {
  install();
  instance("Completed");
  failure = {validation, "no connection", true};
  pass();
  EXPECT_EQ(of(validation), "F/Failed");
  EXPECT_EQ(of(installation), "F/InProgress");
  EXPECT_THAT(request, IsIn("Unchecked"));
}

TEST_F(ClusterRequest, ConditionsRemainAfterTheirChildIsRemoved) {
  install();
  engine().ensure<ClusterInstance>("c", "c").remove().check();
  pass();
  EXPECT_EQ(of(processing), done);
}

TEST_F(ClusterRequest, ADeletionDeletesAllChildrenAtOnce) {
  install();
  request.send(DeletionStarted{}).check();
  EXPECT_THAT(provisioning::orders(request.data()),
              ElementsAre(Order::delete_hardware, Order::delete_instance, Order::delete_namespace,
                          Order::release));
}

struct ProvisioningRequest : Requests {
  ProvisioningRequest() : Requests(Request::kind) { cluster(true); }

  void get_hardware() {
    pass();
    hardware("Completed");
    pass_at(5);
  }
  void install() {
    get_hardware();
    instance("InProgress");
    policy(false);
    cluster(false);
    pass_at(10);
  }
  void fulfil() {
    install();
    instance("Completed");
    cluster(true);
    policy(true);
    pass_at(50);
  }
};

TEST_F(ProvisioningRequest, AFailedValidationFailsTheRequest) {
  EXPECT_EQ(phase(), Phase::pending);
  failure = {validation, "bad input"};
  pass();
  EXPECT_THAT(all_conditions(), ElementsAre("F/Failed"));
  EXPECT_EQ(request.status().condition("ProvisioningRequestValidated")->observed_generation,
            request.status().generation);
  EXPECT_EQ(phase(), Phase::failed);
}

TEST_F(ProvisioningRequest, AFailureOutsideThePreparationStagesIsRefused) {
  EXPECT_THROW(request.send(Request::Prepared{{{installation, "no"}}}).check(), OutcomeError);
  EXPECT_THAT(all_conditions(), IsEmpty());
}

TEST_F(ProvisioningRequest, HardwareWithNoConditionsIsInProgress) {
  pass();
  EXPECT_THAT(all_conditions(), ElementsAre(done, done, done, done, "F/InProgress"));
  EXPECT_EQ(phase(), Phase::progressing);
}

TEST_F(ProvisioningRequest, TheHardwareReasonIsMappedButTheOriginalDecidesThePhase) {
  pass();
  for (const auto& [reason, mapped, expected] :
       {std::tuple("Failed", "F/Failed", Phase::failed),
        {"InvalidUserInput", "F/Failed", Phase::progressing},
        {"TimedOut", "F/TimedOut", Phase::failed},
        {"ConfigurationUpdateRequested", "F/InProgress", Phase::progressing},
        {"Odd", "F/Unknown", Phase::progressing}}) {
    hardware(reason);
    pass();
    EXPECT_EQ(of(Stage::hardware), mapped);
    EXPECT_EQ(phase(), expected) << reason;
    EXPECT_FALSE(orders(Order::apply_instance));
  }
}

TEST_F(ProvisioningRequest, AnInvalidEditFailsTheRequestOnlyOnceNothingIsInProgress) {
  pass();
  make_invalid_edit();
  hardware("InProgress");
  pass();
  EXPECT_THAT(all_conditions(), ElementsAre("F/Failed", done, done, done, "F/InProgress"));
  EXPECT_EQ(phase(), Phase::progressing);
  hardware("Completed");
  pass();
  EXPECT_THAT(all_conditions(), ElementsAre("F/Failed", done, done, done, done));
  EXPECT_EQ(phase(), Phase::failed);
  EXPECT_FALSE(orders(Order::apply_instance));
}

TEST_F(ProvisioningRequest, TheInstanceFollowsTheHardware) {
  get_hardware();
  EXPECT_THAT(all_conditions(), ElementsAre(done, done, done, done, done, done, "F/InProgress"));
  EXPECT_EQ(of(node_config), done);
  EXPECT_EQ(phase(), Phase::progressing);
}

TEST_F(ProvisioningRequest, UnmatchedNodesBlockTheInstance) {
  hardware("Completed");
  request.send(Request::Prepared{.unmatched_nodes = "too few"}).check();
  EXPECT_EQ(of(node_config), "F/NotApplied");
  EXPECT_EQ(phase(), Phase::failed);
  EXPECT_FALSE(orders(Order::apply_instance));
}

TEST_F(ProvisioningRequest, HardwareThatHasNotObservedItsTransactionBlocksTheRequest) {
  fulfil();
  edit();
  Hardware::Observed seen{
      {condition("Provisioned", "Completed"), condition("Configured", "Completed")}, 2, 1};
  put<Hardware>(seen);
  pass();
  EXPECT_EQ(of(hardware_config), "");
  EXPECT_EQ(phase(), Phase::pending);
  seen.observed_transaction = 2;
  put<Hardware>(seen);
  pass();
  EXPECT_EQ(of(hardware_config), done);
  EXPECT_EQ(phase(), Phase::fulfilled);
}

TEST_F(ProvisioningRequest, AnInstanceThatCannotBeProcessedFailsTheRequest) {
  get_hardware();
  put<ClusterInstance>({{condition("RenderedTemplates", "Failed")}});
  pass();
  EXPECT_EQ(of(processing), "F/Failed");
  EXPECT_EQ(of(installation), "");
  EXPECT_EQ(phase(), Phase::failed);
}

TEST_F(ProvisioningRequest, PoliciesWaitForTheCluster) {
  install();
  EXPECT_EQ(of(installation), "F/InProgress");
  EXPECT_EQ(standing().installing_since, start + 10min);
  EXPECT_EQ(of(configuration), "F/ClusterNotReady");
  EXPECT_EQ(standing().non_compliant_since, std::nullopt);
  EXPECT_EQ(phase(), Phase::progressing);
  EXPECT_FALSE(needs_rendering(request.data()));
}

TEST_F(ProvisioningRequest, TheInstallationTimesOutWithNoPassAndIsStillTracked) {
  install();
  edit();
  pass_at(100);
  EXPECT_EQ(of(installation), "F/InProgress");
  restart(1min);
  EXPECT_EQ(of(installation), "F/TimedOut");
  EXPECT_EQ(phase(), Phase::failed);
  pass();
  EXPECT_EQ(of(installation), "F/TimedOut");
  instance("Completed");
  pass();
  EXPECT_EQ(of(installation), done);
}

TEST_F(ProvisioningRequest, AnInstallationThatFinishedSinceTheLastPassDoesNotTimeOut) {
  install();
  instance("Completed");
  advance(2h);
  EXPECT_EQ(of(installation), done);
}

TEST_F(ProvisioningRequest, CompliantPoliciesFulfilTheRequest) {
  fulfil();
  EXPECT_EQ(of(installation), done);
  EXPECT_EQ(of(configuration), done);
  EXPECT_EQ(standing().is_ztp_done, true);
  EXPECT_EQ(standing().fulfilled_nodes, 3);
  EXPECT_EQ(phase(), Phase::fulfilled);
  EXPECT_EQ(request.status().health, Health::current);
}

TEST_F(ProvisioningRequest, ARequestWithNoCountedPoliciesIsFulfilled) {
  get_hardware();
  instance("Completed");
  policy(false, enforce, "elsewhere.p");
  pass();
  EXPECT_EQ(of(configuration), "T/Missing");
  EXPECT_EQ(standing().is_ztp_done, true);
  EXPECT_EQ(phase(), Phase::fulfilled);
}

TEST_F(ProvisioningRequest, AMissingPolicyIsAwaitedOnlyIfItIsEnforced) {
  get_hardware();
  instance("Completed");
  put<Policy>({.remediation = enforce, .is_root = true}, "ztp-t", "p");
  pass();
  EXPECT_THAT(request,
              HasCondition("ConfigurationApplied", false, "InProgress", "Missing: ztp-t.p"));
  put<Policy>({.remediation = inform, .is_root = true}, "ztp-t", "p");
  pass();
  EXPECT_EQ(of(configuration), "T/Missing");
  EXPECT_EQ(phase(), Phase::fulfilled);
}

TEST_F(ProvisioningRequest, DriftOfAnInformPolicyLeavesTheRequestFulfilled) {
  fulfil();
  policy(false, inform);
  pass();
  EXPECT_EQ(of(configuration), "F/OutOfDate");
  EXPECT_EQ(standing().is_ztp_done, true);
  EXPECT_EQ(phase(), Phase::fulfilled);
}

TEST_F(ProvisioningRequest, DriftOfAnEnforcedPolicyTimesOut) {
  fulfil();
  policy(false);
  pass_at(60);
  EXPECT_EQ(of(configuration), "F/InProgress");
  EXPECT_EQ(standing().non_compliant_since, start + 60min);
  EXPECT_EQ(phase(), Phase::progressing);
  advance(31min);
  EXPECT_EQ(of(configuration), "F/TimedOut");
  EXPECT_EQ(request.status().condition("ConfigurationApplied")->last_transition, start + 60min);
  EXPECT_EQ(phase(), Phase::failed);
}

TEST_F(ProvisioningRequest, AClusterOutageCountsAgainstTheConfigurationLimit) {
  fulfil();
  policy(false);
  pass_at(60);
  cluster(false);
  pass_at(70);
  pass_at(95);
  EXPECT_EQ(of(configuration), "F/ClusterNotReady");
  cluster(true);
  pass();
  EXPECT_EQ(of(configuration), "F/TimedOut");
}

TEST_F(ProvisioningRequest, ADeletionFreezesTheConditionsAndWaitsForEachChild) {
  fulfil();
  const std::vector<std::string> before = all_conditions();
  request.send(DeletionStarted{}).check();
  policy(false);
  pass();
  EXPECT_EQ(all_conditions(), before);
  EXPECT_EQ(phase(), Phase::deleting);
  EXPECT_THAT(provisioning::orders(request.data()), ElementsAre(Order::delete_hardware));
  engine().ensure<Hardware>("c", "c").remove().check();
  EXPECT_THAT(provisioning::orders(request.data()), ElementsAre(Order::delete_instance));
  engine().ensure<ClusterInstance>("c", "c").remove().check();
  EXPECT_THAT(provisioning::orders(request.data()),
              ElementsAre(Order::delete_namespace, Order::release));
}

}  // namespace
}  // namespace recount::provisioning
