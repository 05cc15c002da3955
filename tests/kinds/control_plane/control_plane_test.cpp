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
using Seen = ClusterMachine::Observed;

const Recipe wanted{.version = "v1.30.4+rke2r1"};
const Seen fresh = Seen::healthy(wanted);
const Seen old = Seen::healthy({.version = "v1.29.8+rke2r1"});
const Seen booting{.recipe = wanted, .phase = ClusterMachine::Phase::provisioning};

Seen with(Seen seen, const std::function<void(Seen&)>& change) {
  change(seen);
  return seen;
}

class Plane : public TestKit {
 public:
  explicit Plane(std::string_view profile = "fixed", std::string_view kind = ControlPlane::kind)
      : TestKit(Rules::of<ControlPlane>().choose(profile)),
        plane(engine().create<ControlPlane>(
            make_name(kind, "", "cp"), ControlPlane::Specified{spec}, ControlPlane::Probed{})) {}

  void respecify(const std::function<void(ControlPlane::Spec&)>& change) {
    change(spec);
    plane.send(ControlPlane::Specified{spec}).check();
  }
  void put(const std::string& name, const Seen& seen) {
    engine().batch([&] {
      machine(name).send(seen).check();
      machine(name).link(plane).check();
    });
  }
  void put_three(const Seen& seen) {
    for (const char* name : {"m1", "m2", "m3"}) put(name, seen);
  }
  void start_deleting(const std::string& name) { machine(name).send(DeletionStarted{}).check(); }
  void remove(const std::string& name) { machine(name).remove().check(); }

  [[nodiscard]] Replicas count(std::string_view name) const {
    return plane.status().count(name).value_or(-1);
  }
  [[nodiscard]] std::string counts() const {
    return fmt::format("{}/{}/{}/{}", count("replicas"), count("updatedReplicas"),
                       count("readyReplicas"), count("unavailableReplicas"));
  }
  [[nodiscard]] Step step() const { return next_step(plane.data()); }

  ControlPlane::Spec spec{.recipe = wanted, .replicas = 3};
  Handle<ControlPlane> plane;

 private:
  Handle<ClusterMachine> machine(const std::string& name) {
    return engine().ensure<ClusterMachine>("", name);
  }
};

TEST(ControlPlanes, ThreeNewMachinesAreSteady) {
  Plane kit;
  kit.put_three(fresh);
  EXPECT_EQ(kit.counts(), "3/3/3/0");
  EXPECT_THAT(kit.plane.status().states, ElementsAre("Steady", "Ready"));
  EXPECT_THAT(kit.plane, HasCondition("Resized", true));
  EXPECT_EQ(kit.plane.status().health, Health::current);
  EXPECT_EQ(kit.step(), Step());
}

TEST(ControlPlanes, ARolloutSurgesFirstIfItMay) {
  Plane kit;
  kit.put_three(old);
  EXPECT_EQ(kit.counts(), "3/0/3/0");
  EXPECT_THAT(kit.plane, IsIn("RollingOut"));
  EXPECT_EQ(kit.step(), Step{Action::create});
  kit.respecify([](auto& spec) { spec.max_surge = 0; });
  EXPECT_EQ(kit.step(), (Step{Action::remove, "m1"}));
  kit.respecify([](auto& spec) { spec.paused = true; });
  EXPECT_FALSE(kit.step().is_due());
}

TEST(ControlPlanes, ARolloutWaitsToBeInitialized) {
  TestKit kit(Rules::of<ControlPlane>());
  const auto plane = kit->create<ControlPlane>("", "cp", ControlPlane::Specified{{wanted, 3}});
  EXPECT_TRUE(next_step(plane.data()).is_due());
  kit->create<ClusterMachine>("", "m1", old).link(plane).check();
  EXPECT_EQ(next_step(plane.data()).action, Action::wait);
  EXPECT_FALSE(next_step(plane.data()).is_due());
}

TEST(ControlPlanes, ADeletionWaitsForTheNewMachine) {
  Plane kit;
  kit.put_three(old);
  kit.put("m4", booting);
  EXPECT_EQ(kit.counts(), "4/1/3/1");
  EXPECT_THAT(kit.plane, IsIn("Ready"));
  EXPECT_THAT(kit.plane, HasCondition("Resized", false, "ScalingDown"));
  EXPECT_EQ(kit.step(),
            (Step{Action::remove, "m1", "", {"m4 to have AgentHealthy and EtcdMemberHealthy"}}));
}

TEST(ControlPlanes, OnlyLegacyCountsADeletingMachineAsUpdated) {
  for (const auto& [profile, counts] : {std::pair("fixed", "4/1/4/0"), {"legacy", "4/2/4/0"}}) {
    Plane kit(profile);
    kit.put_three(old);
    kit.put("m4", fresh);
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
    Plane kit(profile, kind);
    kit.put_three(with(fresh, [](Seen& seen) {
      seen.v1beta2_conditions = {{.type = "UpToDate", .status = Truth::yes}};
    }));
    kit.respecify([](auto& spec) { spec.replicas = 1; });
    kit.start_deleting("m1");
    return kit.count(count);
  };
  EXPECT_EQ(updated("legacy", ControlPlane::kind, "updatedReplicas"), 3);
  EXPECT_EQ(updated("fixed", ControlPlane::kind, "updatedReplicas"), 2);
  EXPECT_EQ(updated("fixed", ControlPlane::kubeadm_kind, "updatedReplicas"), 3);
  EXPECT_EQ(updated("v1beta2", ControlPlane::kind, "upToDateReplicas"), 3);
}

TEST(ControlPlanes, ReadyIsALatch) {
  Plane kit;
  std::vector<bool> latch;
  for (const auto& [name, is_ready] : {std::pair("m1", false),
                                       {"m1", true},
                                       {"m2", false},
                                       {"m1", false},
                                       {"m1", true},
                                       {"m2", true}}) {
    kit.put(name, is_ready ? fresh : booting);
    latch.push_back(kit.plane.status().is_in("Ready"));
  }
  EXPECT_THAT(latch, ElementsAre(false, true, true, false, false, true));
}

TEST(ControlPlanes, ResizedStaysUntilAllAreReady) {
  Plane kit;
  kit.put_three(booting);
  EXPECT_THAT(kit.plane, HasCondition("Resized", false, "ScalingUp"));
  kit.put_three(fresh);
  kit.put("m1", booting);
  EXPECT_THAT(kit.plane, HasCondition("Resized", true));
}

TEST(ControlPlanes, VersionsMatchAsTheProviderComparesThem) {
  const auto matches = [](const char* profile, const char* version, const char* own = nullptr) {
    Plane kit(profile);
    if (own != nullptr) kit.respecify([&](auto& spec) { spec.recipe.version = own; });
    kit.put("m1", Seen::healthy({.version = version}));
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

TEST(ControlPlanes, TheOldestGoesFromTheFullestDomain) {
  Plane kit;
  kit.respecify([](auto& spec) { spec.failure_domains = {"a", "b"}; });
  const auto in = [](const Seen& seen, const char* domain) {
    return with(seen, [=](Seen& changed) { changed.failure_domain = domain; });
  };
  for (const auto& [name, domain] : {std::pair("m1", "a"), {"m2", "b"}, {"m3", "b"}}) {
    kit.advance(10s);
    kit.put(name, in(old, domain));
  }
  EXPECT_EQ(kit.step().failure_domain, "a");
  kit.put("m4", in(fresh, "a"));
  EXPECT_EQ(kit.step().machine, "m2");
  kit.put("m3", in(old, "undeclared"));
  EXPECT_EQ(kit.step().machine, "m3");
  kit.put("m3", with(in(old, "b"), [](Seen& seen) { seen.is_marked_for_deletion = true; }));
  EXPECT_EQ(kit.step().machine, "m3");
  kit.remove("m3");
  EXPECT_EQ(kit.step().failure_domain, "b");
}

TEST(ControlPlanes, TheProvidersPreferDifferentVictims) {
  for (const auto& [kind, when_rolling, when_shrinking] :
       {std::tuple(ControlPlane::kind, "m1", "m2"), {ControlPlane::kubeadm_kind, "m2", "m1"}}) {
    Plane kit("fixed", kind);
    kit.respecify([](auto& spec) { spec.replicas = 2; });
    kit.put_three(fresh);
    kit.put("m2", booting);
    EXPECT_EQ(kit.step().machine, when_shrinking) << kind;
    kit.respecify([](auto& spec) { spec.recipe.version = "v1.31.0+rke2r1"; });
    EXPECT_EQ(kit.step().machine, when_rolling) << kind;
  }
}

TEST(ControlPlanes, NoneIsReadyWhileItIsDeleted) {
  Plane kit;
  kit.put_three(fresh);
  kit.plane.send(DeletionStarted{}).check();
  EXPECT_EQ(kit.counts(), "3/3/0/3");
  EXPECT_THAT(kit.plane, IsIn("Deleting"));
}

TEST(ControlPlanes, KubeadmCountsNodesAndStaysReady) {
  Plane kit("fixed", ControlPlane::kubeadm_kind);
  kit.put_three(fresh);
  EXPECT_EQ(kit.counts(), "3/3/-1/-1");
  kit.plane.send(ControlPlane::Probed{.ready_nodes = 1}).check();
  EXPECT_EQ(kit.counts(), "3/3/1/2");
  kit.plane.send(ControlPlane::Probed{.ready_nodes = 0}).check();
  EXPECT_THAT(kit.plane, IsIn("Ready"));
}

TEST(ControlPlanes, TimeAloneOutdatesKubeadmsMachines) {
  Plane kit("fixed", ControlPlane::kubeadm_kind);
  kit.respecify([&](auto& spec) {
    spec.renew_before = std::chrono::days(7);
    spec.rollout_after = kit.now() + 100h;
  });
  kit.put_three(fresh);
  kit.put("m2", with(fresh, [&](Seen& seen) { seen.certificates_expire = kit.now() + 8 * 24h; }));
  kit.advance(23h);
  EXPECT_EQ(kit.count("updatedReplicas"), 3);
  kit.restart(2h);
  EXPECT_EQ(kit.count("updatedReplicas"), 2);
  kit.advance(76h);
  kit.put("m4", fresh);
  EXPECT_EQ(kit.count("updatedReplicas"), 1);
}

// Seeded, and a failure prints the seed.

struct Happening {
  std::string machine;
  std::optional<Seen> seen;  // nothing if it is removed
};

std::vector<Happening> random_history(test::Random& rng) {
  std::vector<Happening> history;
  for (int left = 40; left > 0; --left) {
    Seen seen = rng.one_of({fresh, old, booting});
    seen.deleting = rng.one_in(6);
    history.emplace_back(fmt::format("m{}", rng.below(6)),
                         rng.one_in(7) ? std::nullopt : std::optional(seen));
  }
  return history;
}

void apply(Plane& kit, const Happening& one) {
  one.seen ? kit.put(one.machine, *one.seen) : kit.remove(one.machine);
}

TEST(ControlPlaneProperties, CountsAreBoundedAndTheProfilesDifferByTheDeleting) {
  for (unsigned seed = 1; seed <= 40; ++seed) {
    SCOPED_TRACE(seed);
    test::Random rng(seed);
    Plane now("fixed");
    Plane before("legacy");
    Plane later("v1beta2");
    for (const Happening& one : random_history(rng)) {
      for (Plane* kit : {&now, &before, &later}) {
        apply(*kit, one);
        for (const Count& count : kit->plane.status().counts)
          ASSERT_TRUE(count.value >= 0 && count.value <= kit->count("replicas")) << count.name;
      }
      const auto machines = now.plane.children<ClusterMachine>();
      const auto deleting =
          std::ranges::count(machines, true, [](const auto& view) { return view.data.deleting; });
      ASSERT_EQ(now.count("replicas"), std::ssize(machines));
      ASSERT_EQ(now.count("readyReplicas") + now.count("unavailableReplicas"),
                std::ssize(machines));
      ASSERT_EQ(before.count("updatedReplicas") - now.count("updatedReplicas"), deleting);
      if (machines.empty() || !rng.one_in(4)) continue;
      const Replicas updated = now.count("updatedReplicas");
      const std::string victim = machines[rng.below(machines.size())].name.name;
      for (Plane* kit : {&now, &before, &later}) kit->start_deleting(victim);
      ASSERT_LE(now.count("updatedReplicas"), updated);
    }
    EXPECT_THAT(now.replay_differences(), testing::IsEmpty());
  }
}

TEST(ControlPlaneProperties, CountsDependNeitherOnOrderNorOnRepeats) {
  for (unsigned seed = 1; seed <= 40; ++seed) {
    SCOPED_TRACE(seed);
    test::Random rng(seed);
    std::vector<Happening> history = random_history(rng);
    Plane first;
    for (const Happening& one : history) apply(first, one);
    for (int swaps = 0; swaps < 4000; ++swaps) {
      const std::size_t at = rng.below(history.size() - 1);
      if (history[at].machine != history[at + 1].machine) std::swap(history[at], history[at + 1]);
    }
    Plane second;
    for (const Happening& one : history) {
      apply(second, one);
      const Status once = second.plane.status();
      if (one.seen) apply(second, one);
      ASSERT_EQ(second.plane.status(), once);
    }
    EXPECT_EQ(first.counts(), second.counts());
  }
}

// Takes the step if it is due, or else lets a Machine come up or go.
void roll(Plane& kit, test::Random& rng, int& made) {
  const Step step = kit.step();
  const auto machines = kit.plane.children<ClusterMachine>();
  if (step.is_due() && rng.one_in(2)) {
    if (step.action == Action::remove) return kit.start_deleting(step.machine);
    return kit.put(fmt::format("n{}", ++made), {.recipe = kit.spec.recipe});
  }
  if (machines.empty()) return;
  const View<ClusterMachine>& one = machines[rng.below(machines.size())];
  one.data.deleting ? kit.remove(one.name.name)
                    : kit.put(one.name.name, Seen::healthy(one.data.recipe));
}

TEST(ControlPlaneProperties, FollowingTheStepsFinishesWithinTheSurge) {
  for (unsigned seed = 1; seed <= 40; ++seed) {
    SCOPED_TRACE(seed);
    test::Random rng(seed);
    Plane kit("fixed", rng.one_of({ControlPlane::kind, ControlPlane::kubeadm_kind}));
    kit.respecify([&](auto& spec) {
      spec.replicas = rng.one_of({1, 3, 5});
      spec.max_surge = rng.one_of({0, 1, 2});
    });
    int made = 0;
    for (int turn = 0; turn < 150 || kit.plane.status().health != Health::current; ++turn) {
      ASSERT_LT(turn, 1000) << kit.plane.status();
      if (turn < 150 && rng.one_in(40))
        kit.respecify([&](auto& spec) { spec.recipe.version = fmt::format("v1.{}.0", turn); });
      roll(kit, rng, made);
      ASSERT_LE(kit.count("replicas"), kit.spec.replicas + kit.spec.max_surge);
    }
    EXPECT_EQ(kit.count("updatedReplicas"), kit.spec.replicas);
  }
}

}  // namespace
}  // namespace recount::control_plane
