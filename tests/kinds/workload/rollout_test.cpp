// Tests of the `next_step` functions for Deployments, ReplicaSets and StatefulSets.
#include <random>
#include <utility>

#include <fmt/format.h>

#include <recount/kinds/rollout.hpp>
#include <recount/matchers.hpp>
#include <recount/test_kit.hpp>

namespace recount::workload {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::ElementsAre;
using testing::IsEmpty;
using Resize = RolloutStep::Resize;
using Creation = OrdinalStep::Creation;
using Sets = std::vector<Member<ReplicaSet>>;

constexpr TemplateId new_template{9};

Member<ReplicaSet> make_set(std::string name, Replicas size, Replicas available,
                            TemplateId pod_template = {}) {
  return {std::move(name),
          {.size = size, .replicas = size, .available = available, .pod_template = pod_template}};
}

// Applies the next step to `sets`. Returns whether the step had anything to do.
bool apply_next_step(const Deployment::Spec& spec, Sets& sets) {
  const RolloutStep step = next_step(Deployment::Data{.spec = spec}, sets);
  if (step.create) sets.push_back(make_set("new", *step.create, 0, new_template));
  for (const auto& [name, size] : step.resizes) {
    auto& set = *std::ranges::find(sets, name, &Member<ReplicaSet>::name);
    set = make_set(name, size, std::min(size, set.summary.available), set.summary.pod_template);
  }
  return step.create || !step.resizes.empty();
}

Replicas sum(const Sets& sets, Replicas ReplicaSet::Summary::* field) {
  Replicas total = 0;
  for (const auto& set : sets) total += set.summary.*field;
  return total;
}

TEST(Rollout, StopsIfNewPodsNeverBecomeReady) {
  const Deployment::Spec spec{.replicas = 8,
                              .pod_template = new_template,
                              .max_surge = {2, false},
                              .max_unavailable = {1, false}};
  Sets sets{make_set("old", 8, 8), make_set("new", 0, 0, new_template)};
  std::vector<std::string> sizes;
  while (apply_next_step(spec, sets))
    sizes.push_back(fmt::format("{},{}", sets[0].summary.size, sets[1].summary.size));
  EXPECT_THAT(sizes, ElementsAre("8,2", "7,2", "7,3"));
  EXPECT_EQ(next_step(Deployment::Data{.spec = spec}, sets).waiting_for,
            "Pods to be available (3)");
}

TEST(Rollout, RemovesUnavailablePodsFirstStartingWithTheOldestSet) {
  const Deployment::Data data{.spec = {.replicas = 8,
                                       .pod_template = new_template,
                                       .max_surge = {2, false},
                                       .max_unavailable = {2, false}}};
  const Sets sets{make_set("oldest", 4, 4), make_set("older", 4, 2),
                  make_set("new", 2, 1, new_template)};
  EXPECT_THAT(next_step(data, sets).resizes, ElementsAre(Resize{"oldest", 3}, Resize{"older", 2}));
}

TEST(Rollout, AlwaysFinishesWithinMaxSurgeAndMaxUnavailable) {
  std::mt19937 random(1);
  const auto random_below = [&](Replicas limit) { return static_cast<Replicas>(random()) % limit; };
  for (int round = 0; round < 500; ++round) {
    const Deployment::Spec spec{.replicas = random_below(20),
                                .pod_template = new_template,
                                .max_surge = {random_below(60)},
                                .max_unavailable = {random_below(4), false}};
    const Replicas oldest = random_below(spec.replicas + 1);
    Sets sets{make_set("a", oldest, oldest),
              make_set("b", spec.replicas - oldest, spec.replicas - oldest)};
    while (apply_next_step(spec, sets) ||
           sets.back().summary.available++ < sets.back().summary.size) {
      ASSERT_LE(sum(sets, &ReplicaSet::Summary::size), spec.replicas + spec.surge()) << round;
      ASSERT_GE(sum(sets, &ReplicaSet::Summary::available), spec.replicas - spec.allowance())
          << round;
    }
    ASSERT_EQ(sets.back().summary.size, spec.replicas) << round;
    ASSERT_EQ(sum(sets, &ReplicaSet::Summary::size), spec.replicas) << round;
  }
}

TEST(Rollout, RecreateWaitsForTheOldPodsToEnd) {
  const Deployment::Data data{
      .spec = {.replicas = 3, .pod_template = new_template, .recreate = true}};
  EXPECT_THAT(next_step(data, {make_set("old", 3, 3)}).resizes, ElementsAre(Resize{"old", 0}));
  EXPECT_EQ(next_step(data, {{"old", {.terminating = 2}}}).waiting_for, "old Pods to end (2)");
  EXPECT_EQ(next_step(data, {make_set("old", 0, 0)}).create, 3);
}

TEST(Rollout, APauseBlocksANewTemplateButNotScaling) {
  const Deployment::Data data{
      .spec = {.replicas = 3, .pod_template = new_template, .paused = true}};
  EXPECT_EQ(next_step(data, {make_set("old", 3, 3)}).waiting_for, "the rollout to be resumed");
  EXPECT_THAT(next_step(data, {make_set("older", 0, 0), make_set("old", 2, 2)}).resizes,
              ElementsAre(Resize{"old", 3}));
  EXPECT_THAT(next_step(data, {make_set("old", 3, 3), make_set("new", 1, 0, new_template)}).resizes,
              IsEmpty());
}

TEST(Scaling, RemovesUnreadyPodsAndThenTheNewest) {
  const std::vector<Member<Pod>> pods{{"unready"},
                                      {"older", {.ready = true}},
                                      {"newer", {.ready = true}},
                                      {"going", {.deleting = true}},
                                      {"failed", {.phase = Pod::Phase::failed}}};
  EXPECT_THAT(next_step(ReplicaSet::Data{.spec = {.replicas = 1}}, pods).remove,
              ElementsAre("unready", "newer"));
  EXPECT_EQ(next_step(ReplicaSet::Data{.spec = {.replicas = 5}}, pods).create, 2);
}

// Runs a controller for one StatefulSet, whose Pods take ten seconds to become available.
struct StatefulSetPods : testing::Test {
  Next reconcile(Pass<StatefulSet>& pass) {
    const OrdinalStep step =
        next_step("s", pass.data, members(pass.handle.children<Pod>()), kit.now());
    const auto second = (kit.now() - TestKit::start) / 1s;
    for (const auto& [name, revision] : step.create) {
      const Pod::Observed pod{
          .phase = Pod::Phase::running,
          .ready = Condition{.type = "Ready", .status = Truth::yes, .last_transition = kit.now()},
          .labels = {{StatefulSet::revision_label, revision}}};
      kit->create<Pod>("", name, pod).link(pass.handle).check();
      log.push_back(fmt::format("{} +{} {}", second, name, revision));
    }
    for (const std::string& name : step.remove) {
      kit->find<Pod>("", name)->remove().check();
      log.push_back(fmt::format("{} -{}", second, name));
    }
    return Next::done();
  }

  // Sends a new spec, and returns the log of what the controller did in the next 100 seconds. An
  // entry is the time in seconds, and then "+pod revision" for a create or "-pod" for a delete.
  std::vector<std::string> apply_spec(StatefulSet::Spec spec, const std::string& revision) {
    spec.min_ready = 10s;
    set.send(StatefulSet::Observed{.spec = spec, .update_revision = revision}).check();
    kit.advance(100s);
    return std::exchange(log, {});
  }

  std::vector<std::string> log;
  TestKit kit{Rules::of<StatefulSet>(), [this](Runtime& runtime) {
                runtime.reconcile<StatefulSet>(std::bind_front(&StatefulSetPods::reconcile, this));
              }};
  Handle<StatefulSet> set = kit->create<StatefulSet>("", "s");
};

TEST_F(StatefulSetPods, AreCreatedInOrderAndReplacedAndRemovedInReverse) {
  EXPECT_THAT(apply_spec({.replicas = 3}, "r1"),
              ElementsAre("0 +s-0 r1", "10 +s-1 r1", "20 +s-2 r1"));
  EXPECT_THAT(
      apply_spec({.replicas = 3}, "r2"),
      ElementsAre("100 -s-2", "100 +s-2 r2", "110 -s-1", "110 +s-1 r2", "120 -s-0", "120 +s-0 r2"));
  EXPECT_EQ(set.data().current_revision, "r2");
  EXPECT_THAT(set, AllOf(HasCount("currentReplicas", 3), HasCount("updatedReplicas", 3)));
  EXPECT_THAT(apply_spec({.replicas = 2, .first_ordinal = 2}, "r2"),
              ElementsAre("200 +s-3 r2", "210 -s-1", "210 -s-0"));
}

TEST_F(StatefulSetPods, BelowThePartitionKeepTheOldRevision) {
  apply_spec({.replicas = 3}, "r1");
  EXPECT_THAT(apply_spec({.replicas = 3, .partition = 2}, "r2"),
              ElementsAre("100 -s-2", "100 +s-2 r2"));
  EXPECT_THAT(set, AllOf(HasCount("currentReplicas", 2), HasCount("updatedReplicas", 1)));
  kit->find<Pod>("", "s-0")->send(Pod::Observed{.phase = Pod::Phase::failed}).check();
  EXPECT_THAT(apply_spec({.replicas = 3, .partition = 2}, "r2"),
              ElementsAre("200 -s-0", "200 +s-0 r1"));
  EXPECT_THAT(apply_spec({.replicas = 3, .on_delete = true}, "r3"), IsEmpty());
}

TEST_F(StatefulSetPods, InParallelAreStillReplacedOneAtATime) {
  EXPECT_THAT(apply_spec({.replicas = 2, .parallel = true}, "r1"),
              ElementsAre("0 +s-0 r1", "0 +s-1 r1"));
  EXPECT_THAT(apply_spec({.replicas = 2, .parallel = true}, "r2"),
              ElementsAre("100 -s-1", "100 +s-1 r2", "110 -s-0", "110 +s-0 r2"));
}

TEST(OrdinalStep, WaitsForAPodThatIsTerminating) {
  const OrdinalStep step =
      next_step("s", {.spec = {.replicas = 2}}, {{"s-0", {.deleting = true, .ready = true}}}, {});
  EXPECT_THAT(step.create, IsEmpty());
  EXPECT_EQ(step.waiting_for, "s-0");
}

}  // namespace
}  // namespace recount::workload
