// Tests the Explorer, and uses it to explore every built-in machine.

#include <recount/explorer.hpp>

#include <gmock/gmock.h>

#include <recount/kinds/claim.hpp>
#include <recount/kinds/cluster_version.hpp>
#include <recount/kinds/control_plane.hpp>
#include <recount/kinds/deployment.hpp>
#include <recount/kinds/provisioning_request.hpp>

#include "engine/kinds/built_in.hpp"
#include "tests/support/ledger.hpp"
#include "tests/support/storage.hpp"

namespace recount::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;
using testing::IsEmpty;

TEST(Explorer, TakesEveryRowOfAHostsMachine) {
  const Exploration found = Explorer::of<Volume>().run();
  EXPECT_THAT(found.rows_never_taken, IsEmpty());
  EXPECT_THAT(found.broken, IsEmpty()) << found;
}

TEST(Explorer, ReportsUnreachedStatesAndRows) {
  const Exploration found = Explorer::of<Volume>({.walks = 1, .steps = 0}).run();
  EXPECT_THAT(found.states_never_reached, ElementsAre("Stuck", "Attaching", "Online", "Failing"));
  EXPECT_THAT(found.rows_never_taken, Contains("Stuck, Attached [is_requested_node] -> Online"));
}

TEST(Explorer, ShrinksTheStepsThatBreakAnInvariant) {
  const Exploration found =
      Explorer::of<Pool>()
          .invariant<Pool>("none is ever ready",
                           [](const auto& data, const Status&) { return data.ready == 0; })
          .invariant<Pool>("ready is never negative",
                           [](const auto& data, const Status&) { return data.ready >= 0; })
          .run();
  ASSERT_EQ(found.broken.size(), 1) << found;
  EXPECT_EQ(found.broken[0].invariant, "none is ever ready");
  EXPECT_THAT(found.broken[0].steps, ElementsAre(HasSubstr("Requested{"), HasSubstr("Attached{")));
}

TEST(Explorer, FindsMachinesThatThrowAndTimersThatAreDropped) {
  const Exploration found = Explorer::of<Ledger>({.words = {"throw"}}).run();
  for (const char* cause : {"thrown on purpose", "never settle", "no timer is dropped"})
    EXPECT_THAT(found.broken, Contains(Field(&Exploration::Breach::invariant, HasSubstr(cause))))
        << found;
}

// Adds the events that random generation would take too long to find.
void add_examples(Explorer& explorer) {
  using release::ClusterOperator;
  using CV = release::ClusterVersion;
  for (const char* version : {"4.1.0", "4.1.1"}) {
    const release::Payload payload({release::gate("0000_20_a_x.yaml", "it-0")});
    explorer
        .example<CV>(
            CV::PayloadLoaded{.version = version, .payload = payload, .needs_writes = false})
        .example<CV>(CV::UpdateRequested{{version, version}})
        .example<ClusterOperator>(ClusterOperator::healthy_at(version));
  }
  explorer.example<control_plane::ClusterMachine>(
      control_plane::ClusterMachine::Observed::healthy({.version = "a"}));
  const std::vector<Condition> done{{.type = "Provisioned", .status = Truth::yes}};
  const std::vector<Condition> failed{{"Provisioned", Truth::no, "Failed"}};
  for (const std::vector<Condition>& conditions : {done, failed}) {
    explorer.example<provisioning::Hardware>(provisioning::Hardware::Observed{conditions})
        .example<provisioning::ClusterInstance>(
            provisioning::ClusterInstance::Observed{conditions});
  }
  for (const char* condition : {"Degraded", "Progressing"})
    explorer.example<ClusterOperator>(
        ClusterOperator::Observed{{{"Available", Truth::yes}, {condition, Truth::yes}}});
}

bool has_sane_counts(const void* /*data*/, const Status& status) {
  const auto at_most_replicas = [&](const char* name) {
    return status.count(name) <= status.count("replicas");
  };
  return at_most_replicas("updatedReplicas") && at_most_replicas("availableReplicas") &&
         status.count("replicas").value_or(0) >= 0;
}

class BuiltInKind : public testing::TestWithParam<const Definition*> {};

TEST_P(BuiltInKind, ReachesEveryStateAndBreaksNothing) {
  Explorer explorer(
      *GetParam(),
      {.words = {"Failed", "InProgress", "Completed", "Synced", "Degraded"}, .observes = true});
  add_examples(explorer);
  explorer.invariant({"no count exceeds the replicas", GetParam(), has_sane_counts});
  const Exploration found = explorer.run();
  std::cout << found;
  EXPECT_THAT(found.broken, IsEmpty());
  EXPECT_THAT(found.states_never_reached, IsEmpty());
}

INSTANTIATE_TEST_SUITE_P(Explored, BuiltInKind,
                         testing::ValuesIn(kinds::built_in_adapters().rules().machines()),
                         [](const auto& given) {
                           return make_name(given.param->name, "", "").kind;
                         });

}  // namespace
}  // namespace recount::test
