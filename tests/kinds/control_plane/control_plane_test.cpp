// Tests of control planes as a host drives them: worked cases first, and then properties of random
// histories.
#include <recount/kinds/control_plane.hpp>

#include <algorithm>

#include <fmt/format.h>

#include <recount/matchers.hpp>
#include <recount/test_kit.hpp>

#include "tests/support/random.hpp"

namespace recount::control_plane {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using Action = Step::Action;
using MachineState = ClusterMachine::Observed;

const Recipe desired{.version = "v1.30.4+rke2r1"};
const MachineState up_to_date = MachineState::healthy(desired);
const MachineState outdated = MachineState::healthy({.version = "v1.29.8+rke2r1"});
const MachineState booting{.recipe = desired, .phase = ClusterMachine::Phase::provisioning};

MachineState modified(MachineState state, const std::function<void(MachineState&)>& change) {
  change(state);
  return state;
}

// A test engine with one initialized control plane that wants three Machines.
class ControlPlaneKit : public TestKit {
 public:
  explicit ControlPlaneKit(std::string_view profile = "fixed",
                           std::string_view kind = ControlPlane::kind)
      : TestKit(Rules::of<ControlPlane>().choose(profile)),
        plane(engine().create<ControlPlane>(
            make_name(kind, "", "cp"), ControlPlane::Specified{spec}, ControlPlane::Probed{})) {}

  void change_spec(const std::function<void(ControlPlane::Spec&)>& change) {
    change(spec);
    plane.send(ControlPlane::Specified{spec}).check();
  }
  void put(const std::string& name, const MachineState& state) {
    engine().batch([&] {
      machine(name).send(state).check();
      machine(name).link(plane).check();
    });
  }
  void put_three(const MachineState& state) {
    for (const char* name : {"m1", "m2", "m3"}) put(name, state);
  }
  void start_deleting(const std::string& name) { machine(name).send(DeletionStarted{}).check(); }
  void remove(const std::string& name) { machine(name).remove().check(); }

  [[nodiscard]] Replicas count(std::string_view name) const {
    return plane.status().count(name).value_or(-1);
  }
  // Returns "replicas/updated/ready/unavailable", with -1 for an unknown count.
  [[nodiscard]] std::string counts() const {
    return fmt::format("{}/{}/{}/{}", count("replicas"), count("updatedReplicas"),
                       count("readyReplicas"), count("unavailableReplicas"));
  }
  [[nodiscard]] Step step() const { return next_step(plane.data()); }

  ControlPlane::Spec spec{.recipe = desired, .replicas = 3};
  Handle<ControlPlane> plane;

 private:
  Handle<ClusterMachine> machine(const std::string& name) {
    return engine().ensure<ClusterMachine>("", name);
  }
};

TEST(ControlPlanes, ThreeNewMachinesAreSteady) {
  ControlPlaneKit kit;
  kit.put_three(up_to_date);
  EXPECT_EQ(kit.counts(), "3/3/3/0");
  EXPECT_THAT(kit.plane.status().states, ElementsAre("Steady", "Ready"));
  EXPECT_THAT(kit.plane, HasCondition("Resized", true));
  EXPECT_EQ(kit.plane.status().health, Health::current);
  EXPECT_EQ(kit.step(), Step());
}

TEST(ControlPlanes, ARolloutCreatesFirstIfMaxSurgeAllows) {
  ControlPlaneKit kit;
  kit.put_three(outdated);
  EXPECT_EQ(kit.counts(), "3/0/3/0");
  EXPECT_THAT(kit.plane, IsIn("RollingOut"));
  EXPECT_EQ(kit.step(), Step{Action::create});
  kit.change_spec([](auto& spec) { spec.max_surge = 0; });
  EXPECT_EQ(kit.step(), (Step{Action::remove, "m1"}));
  kit.change_spec([](auto& spec) { spec.paused = true; });
  EXPECT_FALSE(kit.step().is_due());
}

TEST(ControlPlanes, ARolloutWaitsToBeInitialized) {
  TestKit kit(Rules::of<ControlPlane>());
  const auto plane = kit->create<ControlPlane>("", "cp", ControlPlane::Specified{{desired, 3}});
  EXPECT_TRUE(next_step(plane.data()).is_due());
  kit->create<ClusterMachine>("", "m1", outdated).link(plane).check();
  EXPECT_EQ(next_step(plane.data()).action, Action::wait);
  EXPECT_FALSE(next_step(plane.data()).is_due());
}

TEST(ControlPlanes, ADeletionWaitsForTheNewMachine) {
  ControlPlaneKit kit;
  kit.put_three(outdated);
  kit.put("m4", booting);
  EXPECT_EQ(kit.counts(), "4/1/3/1");
  EXPECT_THAT(kit.plane, IsIn("Ready"));
  EXPECT_THAT(kit.plane, HasCondition("Resized", false, "ScalingDown"));
  EXPECT_EQ(kit.step(),
            (Step{Action::remove, "m1", "", {"m4 to have AgentHealthy and EtcdMemberHealthy"}}));
}

TEST(ControlPlanes, OnlyLegacyCountsADeletingMachineAsUpdated) {
  for (const auto& [profile, counts] : {std::pair("fixed", "4/1/4/0"), {"legacy", "4/2/4/0"}}) {
    ControlPlaneKit kit(profile);
    kit.put_three(outdated);
    kit.put("m4", up_to_date);
    kit.start_deleting("m1");
    EXPECT_EQ(kit.counts(), counts);
    EXPECT_THAT(kit.step().waits_for, ElementsAre("m1 to be gone"));
    kit.remove("m1");
    EXPECT_EQ(kit.counts(), "3/1/3/0");
    EXPECT_EQ(kit.step(), Step{Action::create});
  }
}

TEST(ControlPlanes, EachProfileCountsANewMachineThatIsDeleting) {
  const auto updated = [](const char* profile, std::string_view kind, const char* count) {
    ControlPlaneKit kit(profile, kind);
    kit.put_three(modified(up_to_date, [](MachineState& state) {
      state.v1beta2_conditions = {{.type = "UpToDate", .status = Truth::yes}};
    }));
    kit.change_spec([](auto& spec) { spec.replicas = 1; });
    kit.start_deleting("m1");
    return kit.count(count);
  };
  EXPECT_EQ(updated("legacy", ControlPlane::kind, "updatedReplicas"), 3);
  EXPECT_EQ(updated("fixed", ControlPlane::kind, "updatedReplicas"), 2);
  EXPECT_EQ(updated("fixed", ControlPlane::kubeadm_kind, "updatedReplicas"), 3);
  EXPECT_EQ(updated("v1beta2", ControlPlane::kind, "upToDateReplicas"), 3);
}

TEST(ControlPlanes, BecomesReadyWithAllMachinesAndNotReadyWithNone) {
  ControlPlaneKit kit;
  std::vector<bool> latch;
  for (const auto& [name, is_ready] : {std::pair("m1", false),
                                       {"m1", true},
                                       {"m2", false},
                                       {"m1", false},
                                       {"m1", true},
                                       {"m2", true}}) {
    kit.put(name, is_ready ? up_to_date : booting);
    latch.push_back(kit.plane.status().is_in("Ready"));
  }
  EXPECT_THAT(latch, ElementsAre(false, true, true, false, false, true));
}

TEST(ControlPlanes, ResizedStaysUntilAllAreReady) {
  ControlPlaneKit kit;
  kit.put_three(booting);
  EXPECT_THAT(kit.plane, HasCondition("Resized", false, "ScalingUp"));
  kit.put_three(up_to_date);
  kit.put("m1", booting);
  EXPECT_THAT(kit.plane, HasCondition("Resized", true));
}

TEST(ControlPlanes, VersionsMatchAsTheProviderComparesThem) {
  const auto matches = [](const char* profile, const char* version, const char* own = nullptr) {
    ControlPlaneKit kit(profile);
    if (own != nullptr) kit.change_spec([&](auto& spec) { spec.recipe.version = own; });
    kit.put("m1", MachineState::healthy({.version = version}));
    return !kit.plane.status().is_in("RollingOut");
  };
  EXPECT_TRUE(matches("fixed", "v1.30.4+rke2r1"));
  EXPECT_TRUE(matches("fixed", "1.30.4+rke2r1"));
  EXPECT_TRUE(matches("fixed", "v1.30.4"));
  EXPECT_FALSE(matches("fixed", "v1.30.14", "v1.30.14+rke2r1"));
  EXPECT_FALSE(matches("fixed", "v1.30.4+rke2r2"));
  EXPECT_FALSE(matches("fixed", ""));
  EXPECT_FALSE(matches("v1beta2", "v1.30.4"));
}

TEST(ControlPlanes, DeletesTheOldestMachineInTheFullestFailureDomain) {
  ControlPlaneKit kit;
  kit.change_spec([](auto& spec) { spec.failure_domains = {"a", "b"}; });
  const auto in = [](const MachineState& state, const char* domain) {
    return modified(state, [=](MachineState& changed) { changed.failure_domain = domain; });
  };
  for (const auto& [name, domain] : {std::pair("m1", "a"), {"m2", "b"}, {"m3", "b"}}) {
    kit.advance(10s);
    kit.put(name, in(outdated, domain));
  }
  EXPECT_EQ(kit.step().failure_domain, "a");
  kit.put("m4", in(up_to_date, "a"));
  EXPECT_EQ(kit.step().machine, "m2");
  kit.put("m3", in(outdated, "undeclared"));
  EXPECT_EQ(kit.step().machine, "m3");
  kit.put("m3", modified(in(outdated, "b"),
                         [](MachineState& state) { state.is_marked_for_deletion = true; }));
  EXPECT_EQ(kit.step().machine, "m3");
  kit.remove("m3");
  EXPECT_EQ(kit.step().failure_domain, "b");
}

TEST(ControlPlanes, TheProvidersChooseDifferentMachinesToDelete) {
  for (const auto& [kind, when_rolling, when_shrinking] :
       {std::tuple(ControlPlane::kind, "m1", "m2"), {ControlPlane::kubeadm_kind, "m2", "m1"}}) {
    ControlPlaneKit kit("fixed", kind);
    kit.change_spec([](auto& spec) { spec.replicas = 2; });
    kit.put_three(up_to_date);
    kit.put("m2", booting);
    EXPECT_EQ(kit.step().machine, when_shrinking) << kind;
    kit.change_spec([](auto& spec) { spec.recipe.version = "v1.31.0+rke2r1"; });
    EXPECT_EQ(kit.step().machine, when_rolling) << kind;
  }
}

TEST(ControlPlanes, NoReplicaIsReadyWhileTheControlPlaneIsDeleted) {
  ControlPlaneKit kit;
  kit.put_three(up_to_date);
  kit.plane.send(DeletionStarted{}).check();
  EXPECT_EQ(kit.counts(), "3/3/0/3");
  EXPECT_THAT(kit.plane, IsIn("Deleting"));
}

TEST(ControlPlanes, KubeadmCountsNodesAndStaysReady) {
  ControlPlaneKit kit("fixed", ControlPlane::kubeadm_kind);
  kit.put_three(up_to_date);
  EXPECT_EQ(kit.counts(), "3/3/-1/-1");
  kit.plane.send(ControlPlane::Probed{.ready_nodes = 1}).check();
  EXPECT_EQ(kit.counts(), "3/3/1/2");
  kit.plane.send(ControlPlane::Probed{.ready_nodes = 0}).check();
  EXPECT_THAT(kit.plane, IsIn("Ready"));
}

TEST(ControlPlanes, KubeadmMachinesBecomeOutdatedOnATimer) {
  ControlPlaneKit kit("fixed", ControlPlane::kubeadm_kind);
  kit.change_spec([&](auto& spec) {
    spec.renew_before = std::chrono::days(7);
    spec.rollout_after = kit.now() + 100h;
  });
  kit.put_three(up_to_date);
  kit.put("m2", modified(up_to_date, [&](MachineState& state) {
            state.certificates_expire = kit.now() + 8 * 24h;
          }));
  kit.advance(23h);
  EXPECT_EQ(kit.count("updatedReplicas"), 3);
  kit.restart(2h);
  EXPECT_EQ(kit.count("updatedReplicas"), 2);
  kit.advance(76h);
  kit.put("m4", up_to_date);
  EXPECT_EQ(kit.count("updatedReplicas"), 1);
}

// The tests below use seeded random histories. A failure prints its seed.

struct MachineChange {
  std::string machine;
  std::optional<MachineState> state;  // nullopt if the Machine is removed
};

std::vector<MachineChange> random_history(test::Random& rng) {
  std::vector<MachineChange> history;
  for (int left = 40; left > 0; --left) {
    MachineState state = rng.one_of({up_to_date, outdated, booting});
    state.deleting = rng.one_in(6);
    history.emplace_back(fmt::format("m{}", rng.below(6)),
                         rng.one_in(7) ? std::nullopt : std::optional(state));
  }
  return history;
}

void apply(ControlPlaneKit& kit, const MachineChange& change) {
  change.state ? kit.put(change.machine, *change.state) : kit.remove(change.machine);
}

TEST(ControlPlaneProperties, CountsAreBoundedAndProfilesDifferOnlyByDeletingMachines) {
  for (unsigned seed = 1; seed <= 40; ++seed) {
    SCOPED_TRACE(seed);
    test::Random rng(seed);
    ControlPlaneKit fixed("fixed");
    ControlPlaneKit legacy("legacy");
    ControlPlaneKit v1beta2("v1beta2");
    for (const MachineChange& change : random_history(rng)) {
      for (ControlPlaneKit* kit : {&fixed, &legacy, &v1beta2}) {
        apply(*kit, change);
        for (const Count& count : kit->plane.status().counts)
          ASSERT_TRUE(count.value >= 0 && count.value <= kit->count("replicas")) << count.name;
      }
      const auto machines = fixed.plane.children<ClusterMachine>();
      const auto deleting =
          std::ranges::count(machines, true, [](const auto& view) { return view.data.deleting; });
      ASSERT_EQ(fixed.count("replicas"), std::ssize(machines));
      ASSERT_EQ(fixed.count("readyReplicas") + fixed.count("unavailableReplicas"),
                std::ssize(machines));
      ASSERT_EQ(legacy.count("updatedReplicas") - fixed.count("updatedReplicas"), deleting);
      if (machines.empty() || !rng.one_in(4)) continue;
      const Replicas updated = fixed.count("updatedReplicas");
      const std::string to_delete = machines[rng.below(machines.size())].name.name;
      for (ControlPlaneKit* kit : {&fixed, &legacy, &v1beta2}) kit->start_deleting(to_delete);
      ASSERT_LE(fixed.count("updatedReplicas"), updated);
    }
    EXPECT_THAT(fixed.replay_differences(), testing::IsEmpty());
  }
}

TEST(ControlPlaneProperties, CountsDependNeitherOnOrderNorOnRepeats) {
  for (unsigned seed = 1; seed <= 40; ++seed) {
    SCOPED_TRACE(seed);
    test::Random rng(seed);
    std::vector<MachineChange> history = random_history(rng);
    ControlPlaneKit first;
    for (const MachineChange& change : history) apply(first, change);
    for (int swaps = 0; swaps < 4000; ++swaps) {
      const std::size_t at = rng.below(history.size() - 1);
      if (history[at].machine != history[at + 1].machine) std::swap(history[at], history[at + 1]);
    }
    ControlPlaneKit second;
    for (const MachineChange& change : history) {
      apply(second, change);
      const Status once = second.plane.status();
      if (change.state) apply(second, change);
      ASSERT_EQ(second.plane.status(), once);
    }
    EXPECT_EQ(first.counts(), second.counts());
  }
}

// Makes one random move: it either takes the next step if that is due, or lets one Machine become
// healthy or finish its deletion.
void advance_rollout(ControlPlaneKit& kit, test::Random& rng, int& machines_created) {
  const Step step = kit.step();
  const auto machines = kit.plane.children<ClusterMachine>();
  if (step.is_due() && rng.one_in(2)) {
    if (step.action == Action::remove) return kit.start_deleting(step.machine);
    return kit.put(fmt::format("n{}", ++machines_created), {.recipe = kit.spec.recipe});
  }
  if (machines.empty()) return;
  const View<ClusterMachine>& machine = machines[rng.below(machines.size())];
  machine.data.deleting ? kit.remove(machine.name.name)
                        : kit.put(machine.name.name, MachineState::healthy(machine.data.recipe));
}

TEST(ControlPlaneProperties, FollowingTheStepsFinishesWithinTheSurge) {
  for (unsigned seed = 1; seed <= 40; ++seed) {
    SCOPED_TRACE(seed);
    test::Random rng(seed);
    ControlPlaneKit kit("fixed", rng.one_of({ControlPlane::kind, ControlPlane::kubeadm_kind}));
    kit.change_spec([&](auto& spec) {
      spec.replicas = rng.one_of({1, 3, 5});
      spec.max_surge = rng.one_of({0, 1, 2});
    });
    int machines_created = 0;
    for (int turn = 0; turn < 150 || kit.plane.status().health != Health::current; ++turn) {
      ASSERT_LT(turn, 1000) << kit.plane.status();
      if (turn < 150 && rng.one_in(40))
        kit.change_spec([&](auto& spec) { spec.recipe.version = fmt::format("v1.{}.0", turn); });
      advance_rollout(kit, rng, machines_created);
      ASSERT_LE(kit.count("replicas"), kit.spec.replicas + kit.spec.max_surge);
    }
    EXPECT_EQ(kit.count("updatedReplicas"), kit.spec.replicas);
  }
}

}  // namespace
}  // namespace recount::control_plane
