// Keeps N processes running, using the built-in machines for Deployments, ReplicaSets and Pods:
//
//   supervisor FOLDER 3 'sleep 1000'
//
// You can stop or kill the supervisor at any moment, and the processes keep running. Restart it
// with another command to roll the processes over to that command, or with N = 0 to end them. To
// watch it work, run `recount timeline -f FOLDER/journal --follow`. On SIGUSR1, it prints its
// metrics.
#include <csignal>
#include <iostream>
#include <thread>

#include <recount/kinds/rollout.hpp>
#include <recount/runtime.hpp>

#include "process.hpp"

using namespace recount;
using namespace recount::workload;

namespace {

constexpr std::chrono::milliseconds probe_interval(50);

Next reconcile_deployment(Pass<Deployment>& pass, const std::string& command) {
  Engine& engine = pass.engine;
  const RolloutStep step = next_step(pass.data, members(pass.handle.children<ReplicaSet>()));
  if (step.create) {
    const ReplicaSet::Observed set{.spec = {.replicas = *step.create,
                                            .template_labels = {{"command", command}},
                                            .pod_template = pass.data.spec.pod_template}};
    const std::string name =
        "set-" + std::to_string(static_cast<std::uint32_t>(set.spec.pod_template));
    pass.handle.create<ReplicaSet>(name, set);
  }
  for (const auto& [set, replicas] : step.resizes) {
    engine.find<ReplicaSet>("", set).value().send(Scaled{replicas}).check();
  }
  return Next::done();  // a change in a child triggers the next pass
}

Next reconcile_replica_set(Pass<ReplicaSet>& pass) {
  Engine& engine = pass.engine;
  const ScalingStep step = next_step(pass.data, members(pass.handle.children<Pod>()));
  engine.batch([&] {
    for (Replicas made = 0; made < step.create; ++made) {
      const Pod::Observed pod{.phase = Pod::Phase::pending,
                              .labels = pass.data.spec.template_labels};
      pass.handle.create<Pod>("pod-" + std::to_string(number(engine.head())), pod);
    }
    for (const std::string& pod : step.remove)
      engine.find<Pod>("", pod).value().send(DeletionStarted{}).check();
  });
  return Next::done();
}

// A Pod is durable before its process starts, and is removed only after the process has ended.
Next reconcile_pod(Pass<Pod>& pass, const std::filesystem::path& folder) {
  const Process process(folder / pass.name.name);
  if (!pass.data.deleting) {
    if (!process.was_running()) process.start(pass.data.labels.to_map().at("command"));
    pass.send(
        Pod::Observed{.phase = Pod::Phase::running,
                      .ready = Condition{.type = "Ready", .status = truth(process.was_running())},
                      .labels = pass.data.labels});
  } else if (process.was_running()) {
    process.kill();
  } else {
    process.remove_pid_file();
    pass.handle.remove().check();
  }
  return Next::after(probe_interval);
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 4) throw UsageError("usage: supervisor FOLDER N COMMAND");
  const std::filesystem::path folder = argv[1];
  const Replicas replicas = std::stoi(argv[2]);
  const std::string command = argv[3];
  if (replicas < 0) throw UsageError("N cannot be negative");

  // Block the signals before any other thread starts, so that every thread inherits the mask.
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGINT, SIGTERM, SIGUSR1}) sigaddset(&signals, signal);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::signal(SIGCHLD, SIG_IGN);

  Engine engine(folder / "journal",
                {.rules = Rules::of<Deployment>(),
                 .log = [](const LogMessage& message) { std::cerr << message << '\n'; }});
  const Handle<Deployment> deployment = engine.ensure<Deployment>("", "main");
  const auto pod_template = static_cast<TemplateId>(std::hash<std::string>()(command));
  deployment
      .send(Deployment::Observed{.spec = {.replicas = replicas, .pod_template = pod_template}},
            {.actor = "command-line"})
      .check();

  Runtime runtime(engine);
  runtime.reconcile<Deployment>(
      [&](Pass<Deployment>& pass) { return reconcile_deployment(pass, command); });
  runtime.reconcile<ReplicaSet>(reconcile_replica_set);
  runtime.reconcile<Pod>([&](Pass<Pod>& pass) { return reconcile_pod(pass, folder); });
  runtime.start();
  std::cout << "started" << std::endl;

  const std::jthread announcer([&](const std::stop_token& stop) {
    const auto is_complete = [](const Status& status) { return status.is_in("Complete"); };
    if (deployment.wait_until(is_complete, Duration::max(), stop) == Waited::met)
      std::cout << "rolled out" << std::endl;
  });
  for (int signal = 0; sigwait(&signals, &signal) == 0 && signal == SIGUSR1;)
    std::cout << engine.metrics().add(runtime.metrics()).text() << std::flush;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
