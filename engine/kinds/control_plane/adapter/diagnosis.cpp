// Why a control plane's rollout does not move, down to the Machine that it waits for.
#include <algorithm>

#include <fmt/format.h>

#include <recount/kinds/control_plane.hpp>

#include "engine/capture/kube/newest_time.hpp"
#include "engine/kinds/control_plane/adapter/judgement.hpp"

namespace recount::control_plane {
namespace {

using namespace std::chrono_literals;
using namespace incident;

// A dump's time is only the newest in it, which is often the very start of the wait.
Duration patience_in(const Scene& scene) {
  const bool is_timed = scene.now.timing == Timing::measured ||
                        scene.evidence().inventory().follows("cluster.x-k8s.io", "Machine");
  return is_timed ? 15min : 0min;
}

// Ready only sums up the others, so one of those is preferred.
const Condition* worst_of(const ClusterMachine::Data& data) {
  const Condition* worst = nullptr;
  for (const auto* list : {&data.conditions, &data.v1beta2_conditions}) {
    if (!*list) continue;
    for (const Condition& condition : **list) {
      const std::string& type = condition.type;
      const bool should_hold =
          type.ends_with("Ready") || type.ends_with("Healthy") || type.ends_with("Succeeded");
      if (!should_hold || condition.status == Truth::yes) continue;
      const auto rank = [](const Condition& one) {
        return std::pair(one.type == "Ready", one.status == Truth::unknown);
      };
      if (worst == nullptr || rank(condition) < rank(*worst)) worst = &condition;
    }
  }
  return worst;
}

void diagnose_machine(const Subject& machine, Diagnosis& diagnosis) {
  const ClusterMachine::Data& data = *machine.data<ClusterMachine>();
  const Duration patience = patience_in(machine.scene());
  const Condition* worst = worst_of(data);
  const std::string words = worst == nullptr
                                ? ""
                                : fmt::format("{} is {}{}{}", worst->type, name_of(worst->status),
                                              worst->message.empty() ? "." : ": ", worst->message);
  Trouble trouble = worst != nullptr ? trouble_of(*worst) : Trouble{.since = data.created};
  trouble.message = words;
  trouble.patience = patience;
  if (data.deleting) {
    trouble = slow_deletion(machine, patience);
    trouble.weight = Weight::fault;
  } else if (data.failure || data.phase == ClusterMachine::Phase::failed) {
    trouble.patience = {};
    if (data.failure) trouble.message = *data.failure;
  } else if (worst == nullptr && machine.derived().health == Health::current) {
    return;
  } else if (data.phase == ClusterMachine::Phase::running && data.created && trouble.since &&
             *trouble.since > *data.created + 15min) {
    trouble.patience = {};  // it was well once
  }
  if (trouble.reason.empty()) trouble.reason = name_of(data.phase);
  for (const Subject& parent : machine.parents()) {
    const ControlPlane::Data* plane = parent.data<ControlPlane>();
    if (plane == nullptr) continue;
    const Step step = next_step(*plane);
    for (const std::string& wait : step.waits_for) {
      if (wait.starts_with(machine.name().name + ' '))
        trouble.remarks.push_back(
            fmt::format("The next step ({}) waits for {}.", to_string(step), wait));
    }
  }
  if (!trouble.is_young(machine.scene().now.known())) diagnosis.leads = machine.children();
  diagnosis.troubles.push_back(std::move(trouble));
}

void diagnose_control_plane(const Subject& plane, Diagnosis& diagnosis) {
  const ControlPlane::Data& data = *plane.data<ControlPlane>();
  diagnose_by_health(plane, diagnosis);
  if (diagnosis.troubles.empty() || data.deleting) return;
  if (data.is_blind) diagnosis.limits.emplace_back("its Machines are not in the capture");
  const Step step = next_step(data);
  if (step.action == Step::Action::none) return;
  Trouble trouble{.reason = data.spec.paused ? "Paused" : plane.derived().states.front(),
                  .message = fmt::format("Its next step is to {}", to_string(step)),
                  .weight = Weight::delay,
                  .patience = data.spec.paused ? 0min : 15min,
                  .stands_alone = data.spec.paused};
  trouble.message += step.waits_for.empty()
                         ? ", and nothing in the capture holds that back."
                         : fmt::format(", which waits for {}.", fmt::join(step.waits_for, "; "));
  if (!step.waits_for.empty() && !data.spec.paused) trouble.patience = patience_in(plane.scene());
  // The wait is taken to run from the last thing that happened.
  trouble.since = last_manager(plane.exhibit().object(), "spec").second;
  for (const Subject& machine : plane.children())
    trouble.since = std::max(trouble.since, capture::newest_time(machine.exhibit().object()));
  if (!data.spec.paused && step.waits_for.empty() && plane.origin() != Origin::driven)
    trouble.since = std::max(trouble.since, plane.exhibit()->stamp.known());
  diagnosis.troubles = {std::move(trouble)};
}

}  // namespace

std::vector<Diagnoser> diagnosers() {
  return {{{&ClusterMachine::definition}, diagnose_machine},
          {{&ControlPlane::definition}, diagnose_control_plane}};
}

}  // namespace recount::control_plane
