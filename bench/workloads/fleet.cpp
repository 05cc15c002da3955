#include "bench/workloads/fleet.hpp"

#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <random>
#include <vector>

#include <fmt/core.h>

#include <recount/engine.hpp>
#include <recount/kinds/deployment.hpp>

namespace recount::bench {
namespace {

using namespace std::chrono_literals;
using namespace workload;

constexpr std::uint32_t last_template = 3;
constexpr std::chrono::seconds min_ready = 5s;

struct App {
  std::string name;
  std::uint32_t pod_template = 0;
  std::optional<Handle<Deployment>> deployment;
  std::optional<Handle<ReplicaSet>> new_set;
  std::optional<Handle<ReplicaSet>> old_set;
  std::deque<Handle<Pod>> pods;  // oldest first
  Replicas created = 0;          // this and the next count Pods of the current template
  Replicas available = 0;

  [[nodiscard]] std::string hash() const { return fmt::format("7d4b9c6f5{}", pod_template); }
  [[nodiscard]] Labels labels() const { return {{"app", name}, {"pod-template-hash", hash()}}; }
};

// Simulates the controllers and the kubelets, on a simulated clock.
class Fleet {
 public:
  Fleet(const std::filesystem::path& folder, std::size_t deployments, Replicas pods_each)
      : pods_each_(pods_each),
        apps_(deployments),
        engine_(folder, {.rules = fleet_rules(), .clock = [this] { return now_; }, .sync = false}) {
  }

  void run() {
    for (std::size_t number = 0; App & app : apps_) {
      app.name = fmt::format("app-{}", number++);
      within(10s, [this, &app] { roll(app); });
    }
    while (!agenda_.empty()) {
      const auto due = agenda_.extract(agenda_.begin());
      now_ = due.key();
      engine_.batch([&] {
        for (const auto& action : due.mapped()) action();
      });
    }
    for (const App& app : apps_) {
      const Status status = app.deployment->status();
      if (status.states.front() != "Complete" || status.count("updatedReplicas") != pods_each_)
        throw Error(app.name + " did not finish its rollout");
    }
    engine_.close();
  }

 private:
  void after(Duration delay, std::function<void()> action) {
    agenda_[now_ + delay].push_back(std::move(action));
  }
  void within(std::chrono::milliseconds limit, std::function<void()> action) {
    after(1ms * (1 + random_() % static_cast<std::uint64_t>(limit.count())), std::move(action));
  }

  void roll(App& app) {
    const TemplateId id{++app.pod_template};
    const Deployment::Observed wanted{
        .spec = {.replicas = pods_each_, .pod_template = id, .selector = {{{"app", app.name}}}}};
    if (!app.deployment) app.deployment = engine_.create<Deployment>("fleet", app.name);
    app.deployment->send(wanted).check();
    app.old_set = app.new_set;
    app.new_set = engine_.create<ReplicaSet>(
        "fleet", app.name + '-' + app.hash(),
        ReplicaSet::Observed{.spec = {0, min_ready, {app.labels()}, app.labels(), id},
                             .created = now_,
                             .labels = app.labels()});
    app.new_set->link(*app.deployment).check();
    app.created = app.available = 0;
    const Replicas at_once = app.old_set ? wanted.spec.surge() : pods_each_;
    while (app.created < at_once) add_pod(app);
  }

  void add_pod(App& app) {
    app.new_set->send(Scaled{++app.created}).check();
    const auto pod = app.pods.emplace_back(
        engine_.create<Pod>("fleet", fmt::format("{}-{}-{:05}", app.name, app.hash(), app.created),
                            Pod::Observed{.phase = Pod::Phase::pending, .labels = app.labels()}));
    pod.link(*app.new_set).check();
    within(5s, [this, &app, pod] {
      report_readiness(pod, false);
      within(10s, [this, &app, pod] {
        report_readiness(pod, true);
        after(min_ready, [this, &app] { count_available(app); });
      });
    });
  }

  void report_readiness(const Handle<Pod>& pod, bool ready) const {
    Pod::Observed seen = pod.data();
    seen.phase = Pod::Phase::running;
    seen.ready = {.type = "Ready",
                  .status = truth(ready),
                  .reason = ready ? "" : "ContainersNotReady",
                  .last_transition = now_};
    pod.send(seen).check();
  }

  void count_available(App& app) {
    ++app.available;
    if (app.old_set) retire_pod(app);
    if (app.created < pods_each_) add_pod(app);
    if (app.available == pods_each_ && app.pod_template < last_template)
      within(60s, [this, &app] { roll(app); });
  }

  void retire_pod(App& app) {
    app.old_set->send(Scaled{pods_each_ - app.available}).check();
    const Handle<Pod> pod = app.pods.front();
    app.pods.pop_front();
    pod.send(DeletionStarted{}).check();
    within(2s, [this, pod] {
      report_readiness(pod, false);
      within(2s, [pod] { pod.remove().check(); });
    });
  }

  Replicas pods_each_;
  std::vector<App> apps_;
  std::mt19937 random_{1};
  Time now_ = std::chrono::sys_days(std::chrono::year(2026) / 1 / 1);
  std::map<Time, std::vector<std::function<void()>>> agenda_;
  Engine engine_;
};

}  // namespace

Rules fleet_rules() { return Rules::of<Deployment>(); }

void write_fleet(const std::filesystem::path& folder, std::size_t deployments, Replicas pods_each) {
  Fleet(folder, deployments, pods_each).run();
}

}  // namespace recount::bench
