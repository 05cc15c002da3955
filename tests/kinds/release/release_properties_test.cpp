// Checks a ClusterVersion's invariants on random payloads and random orders of events. A failure
// prints its seed.
#include <algorithm>
#include <random>

#include <fmt/format.h>

#include <recount/matchers.hpp>

#include "tests/support/random.hpp"
#include "tests/support/release_kit.hpp"

namespace recount::release {
namespace {

using test::ReleaseKit;
using CV = ClusterVersion;

constexpr std::size_t operators = 5;

class Random : public test::Random {
 public:
  using test::Random::Random;

  std::string operator_name() { return fmt::format("op{}", below(operators)); }

  std::vector<Manifest> payload() {
    std::vector<Manifest> manifests;
    for (std::size_t left = 1 + below(14); left > 0; --left) {
      std::string file =
          fmt::format("0000_{}0_c{}{}", below(4), below(3), one_in(12) ? ".yaml" : "_x.yaml");
      const char* kind = one_in(8) ? "batch/Job" : "apps/Deployment";
      manifests.push_back(one_in(3) ? gate(file, operator_name())
                                    : test::manifest(file, kind, one_in(6) ? "late" : "default",
                                                     std::to_string(left)));
    }
    std::ranges::stable_sort(manifests, {}, &Manifest::file);
    return manifests;
  }

  std::vector<std::string_view> profiles() {
    std::vector<std::string_view> chosen;
    for (const char* profile : {"doc2019", "serial", "namespace-gate"}) {
      if (one_in(4)) chosen.emplace_back(profile);
    }
    return chosen;
  }
};

void take_random_step(ReleaseKit& kit, Random& rng) {
  const CV::Data data = kit.version.data();
  const std::size_t step = rng.below(24);
  if (step == 0) {
    const std::string version = fmt::format("4.{}.{}", 1 + rng.below(2), rng.below(4));
    kit.needs_writes = rng.one_in(2);
    const bool force = rng.one_in(2);
    kit.request(version, rng.payload(), force);
  } else if (step == 1) {
    kit.advance(std::chrono::minutes(rng.below(60)));
  } else if (step == 2) {
    kit.version.send(CV::ControllerRestarted{}).check();
  } else if (step == 3) {
    kit.version.send(CV::SettingsChanged{{.unmanaged = {gate("", rng.operator_name()).object}}})
        .check();
  } else if (step == 4) {
    kit.version.send(CV::PassStarted{}).check();
  } else if (step == 5) {
    kit.report("openshift-apiserver", data.target.version);
  } else if (step < 8) {
    const auto types = std::to_array({"Available", "Degraded", "Progressing", "Upgradeable"});
    const std::map<std::string, Truth> change{
        {types.at(rng.below(4)), static_cast<Truth>(rng.below(3))}};
    kit.report(rng.operator_name(), data.target.version, change);
  } else if (step < 16 || data.pass.writes.empty()) {
    kit.report(rng.operator_name(), data.target.version);
  } else {
    const Write& write = data.pass.writes[rng.below(data.pass.writes.size())];
    (rng.one_in(8) ? kit.version.send(CV::ManifestFailed{write})
                   : kit.version.send(CV::ManifestApplied{write}))
        .check();
  }
}

void check_history(const CV::Data& data, const History& before) {
  const History& history = data.history;
  EXPECT_EQ(history.front().image, data.target.image);
  for (const Update& entry : history)
    EXPECT_TRUE(entry.ended || (&entry == &history.front() && !entry.is_completed));
  for (std::size_t age = 1; age <= before.size(); ++age)
    EXPECT_LE(before[before.size() - age].is_completed,
              history.at(history.size() - age).is_completed);
}

// Checks that no manifest ran too early. The expected order comes from the file names, so that it
// does not depend on the plan under test.
void check_order(const CV::Data& data) {
  const std::vector<Manifest>& manifests = data.payload.manifests();
  const auto has_run = [&](std::size_t position) {
    return data.pass.fates[position] != Fate::blocked ||
           std::ranges::any_of(data.pass.writes, [&](const Write& write) {
             return write.task.index == position + 1;
           });
  };
  for (std::size_t first = 0; first < manifests.size(); ++first) {
    if (data.pass.fates[first] == Fate::done || data.pass.fates[first] == Fate::skipped) continue;
    for (std::size_t later = first + 1; later < manifests.size(); ++later) {
      const auto ours = place_of(manifests[first].file);
      const auto theirs = place_of(manifests[later].file);
      const bool is_beside = ours && theirs && ours->level == theirs->level && ours != theirs;
      EXPECT_TRUE(is_beside || !has_run(later)) << later + 1 << " ran before " << first + 1;
    }
  }
}

void check_status(const Status& status, const CV::Data& data) {
  EXPECT_EQ(status.is_true("Progressing"), !status.is_in("Reconciling"));
  EXPECT_EQ(status.is_true("Available"), std::ranges::any_of(data.history, &Update::is_completed));
  std::int64_t sum = 0;
  for (const char* count : {"done", "failed", "skipped", "blocked"})
    sum += status.count(count).value();
  EXPECT_EQ(sum, std::ssize(data.payload.manifests()));
}

TEST(ReleaseProperties, HoldAfterEveryEvent) {
  std::map<std::string, int> steps_in;
  for (unsigned seed = 0; seed < 60 && !HasFailure(); ++seed) {
    SCOPED_TRACE(fmt::format("seed {}", seed));
    Random rng(seed);
    ReleaseKit kit(rng.profiles());
    kit.request("4.1.0", rng.payload());
    History before;
    for (int step = 0; step < 150 && !HasFailure(); ++step) {
      take_random_step(kit, rng);
      const View<CV> view = kit.version.view().value();
      check_history(view.data, std::exchange(before, view.data.history));
      check_status(view.status, view.data);
      if (view.status.is_in("Updating")) check_order(view.data);
      ++steps_in[view.status.states.front()];
    }
    const std::string digest = kit->digest();
    kit->snapshot();
    kit.restart();
    EXPECT_EQ(kit->digest(), digest);
    EXPECT_THAT(kit.replay_differences(), testing::IsEmpty());
  }
  for (const char* mode : names(Mode{})) EXPECT_GT(steps_in[mode], 500) << mode;
}

// Runs one scenario to its end. `seed` decides which writes fail and which operators never report;
// `order` decides only the order of the events.
std::pair<std::string, Condition> run_in_order(unsigned seed, unsigned order) {
  Random rng(seed);
  ReleaseKit kit(rng.profiles());
  if (rng.one_in(2)) kit.request("4.1.0", {});
  kit.needs_writes = true;
  kit.request("4.1.1", rng.payload());
  const std::size_t failing_index = 1 + rng.below(20);
  std::vector<std::string> to_report;
  for (std::size_t number = 0; number < operators; ++number) {
    if (!rng.one_in(6)) to_report.push_back(fmt::format("op{}", number));
  }

  Random shuffler(order);
  std::shuffle(to_report.begin(), to_report.end(), shuffler.engine);
  for (bool has_failed = false;;) {
    std::vector<Write> due = kit.version.data().pass.writes;
    std::erase_if(
        due, [&](const Write& write) { return has_failed && write.task.index == failing_index; });
    if (due.empty() && to_report.empty()) return {kit.fates(), kit.condition("Failing")};
    if (due.empty() || (!to_report.empty() && shuffler.one_in(3))) {
      kit.report(to_report.back(), "4.1.1");
      to_report.pop_back();
    } else if (const Write& write = due[shuffler.below(due.size())];
               write.task.index == failing_index) {
      has_failed = kit.version.send(CV::ManifestFailed{write}) == Outcome::applied;
    } else {
      kit.version.send(CV::ManifestApplied{write}).check();
    }
  }
}

TEST(ReleaseProperties, TheOrderOfParallelLanesDoesNotMatter) {
  std::set<std::string> outcomes;
  for (unsigned seed = 0; seed < 80; ++seed) {
    const auto first = run_in_order(seed, 0);
    outcomes.insert(first.first);
    for (unsigned order = 1; order < 4; ++order)
      ASSERT_EQ(run_in_order(seed, order), first) << "seed " << seed << ", order " << order;
  }
  EXPECT_GT(outcomes.size(), 30);
}

}  // namespace
}  // namespace recount::release
