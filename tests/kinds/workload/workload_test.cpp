// Tests of the workload kinds as a host drives them. The scenario tests cover the same kinds when
// they come from captures.
#include <gmock/gmock.h>

#include <recount/kinds/deployment.hpp>
#include <recount/kinds/stateful_set.hpp>

#include "tests/support/host.hpp"

namespace recount::workload {
namespace {

using test::Host;
using testing::ElementsAre;

Pod::Observed ready_pod(Labels labels = {}) {
  return {.phase = Pod::Phase::running,
          .ready = Condition{.type = "Ready", .status = Truth::yes},
          .labels = std::move(labels)};
}

TEST(Deployment, RoundsMaxSurgeUpAndMaxUnavailableDown) {
  using Share = Deployment::Share;
  const auto limits = [](Replicas replicas, Share surge, Share unavailable, bool recreate = false) {
    const Deployment::Spec spec{.replicas = replicas,
                                .recreate = recreate,
                                .max_surge = surge,
                                .max_unavailable = unavailable};
    return std::vector{spec.surge(), spec.allowance()};
  };
  EXPECT_THAT(limits(10, {}, {}), ElementsAre(3, 2));
  EXPECT_THAT(limits(3, {}, {}), ElementsAre(1, 0));
  EXPECT_THAT(limits(4, {0, false}, {10, true}), ElementsAre(0, 1));
  EXPECT_THAT(limits(2, {1, false}, {5, false}), ElementsAre(1, 2));
  EXPECT_THAT(limits(0, {}, {}), ElementsAre(0, 0));
  EXPECT_THAT(limits(4, {}, {}, true), ElementsAre(0, 0));
}

TEST(Deployment, CanBeDrivenThroughARollout) {
  Host host(Rules::of<Deployment>());
  const auto web = host->create<Deployment>("", "web");
  const auto set = host->create<ReplicaSet>("", "web-1");
  const auto pod = host->create<Pod>("", "web-1-a");
  ASSERT_EQ(web.send(Deployment::Observed{.spec = {.pod_template = TemplateId{1}}}),
            Outcome::applied);
  ASSERT_EQ(set.send(ReplicaSet::Observed{.spec = {.pod_template = TemplateId{1}}}),
            Outcome::applied);
  ASSERT_EQ(set.link(web), Outcome::applied);
  ASSERT_EQ(pod.link(set), Outcome::applied);
  host.advance(std::chrono::seconds(601));
  EXPECT_THAT(web.status().states, ElementsAre("Stalled"));
  ASSERT_EQ(pod.send(ready_pod()), Outcome::applied);
  EXPECT_EQ(pod.send(ready_pod()), Outcome::unchanged);
  EXPECT_THAT(web.status().states, ElementsAre("Complete"));
  EXPECT_TRUE(web.status().is_true("Available"));
}

TEST(ReplicaSet, ReportsAFailedDeleteOnlyWhileItHasTooManyPods) {
  Host host(Rules::of<ReplicaSet>());
  const auto set = host->create<ReplicaSet>("", "set");
  const auto pod = host->create<Pod>("", "pod");
  ASSERT_EQ(pod.link(set), Outcome::applied);
  EXPECT_EQ(set.send(DeleteFailed{"denied"}), Outcome::refused);
  ASSERT_EQ(set.send(Scaled{0}), Outcome::applied);
  ASSERT_EQ(set.send(DeleteFailed{"denied"}), Outcome::applied);
  EXPECT_EQ(set.status().reason, "FailedDelete");
  ASSERT_EQ(pod.send(DeletionStarted{}), Outcome::applied);
  EXPECT_EQ(set.status().condition("ReplicaFailure"), nullptr);
}

TEST(StatefulSet, AdoptsTheNewRevisionOnlyAfterARollingUpdate) {
  for (const bool on_delete : {false, true}) {
    Host host(Rules::of<StatefulSet>());
    const auto set = host->create<StatefulSet>("", "db");
    const auto pod = host->create<Pod>("", "db-0");
    ASSERT_EQ(pod.link(set), Outcome::applied);
    for (const char* revision : {"r1", "r2"}) {
      ASSERT_EQ(set.send(StatefulSet::Observed{.spec = {.on_delete = on_delete},
                                               .update_revision = revision}),
                Outcome::applied);
      EXPECT_EQ(set.data().current_revision, "r1");
      ASSERT_EQ(pod.send(ready_pod({{"controller-revision-hash", revision}})), Outcome::applied);
    }
    EXPECT_EQ(set.data().current_revision, on_delete ? "r1" : "r2");
    EXPECT_EQ(set.status().count("currentReplicas"), on_delete ? 0 : 1);
    EXPECT_EQ(set.status().count("updatedReplicas"), 1);
  }
}

}  // namespace
}  // namespace recount::workload
