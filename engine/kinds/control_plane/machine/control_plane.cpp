// The state machine for RKE2ControlPlane and KubeadmControlPlane.
#include <recount/kinds/control_plane.hpp>

#include <algorithm>

#include <fmt/format.h>

#include <recount/machine.hpp>

#include "engine/kinds/control_plane/machine/counts.hpp"
#include "engine/kinds/control_plane/machine/member.hpp"

namespace recount::control_plane {
namespace {

using Data = ControlPlane::Data;
using Observed = ControlPlane::Observed;
using detail::CountingRules;
using detail::Provider;

// Records which Machines have become outdated because of their age. A timer with a deadline in the
// past would fire immediately, but only after the status had shown the Machine as up to date.
// Actions that can produce such a deadline therefore call this function themselves.
void note_expiries(Data& data, const Context& context) {
  for (const Member& member : members_of(data)) {
    if (member.outdated_at() <= context.stamp().known())
      data.outdated_until = std::max(data.outdated_until, member.outdated_at());
  }
}

std::optional<Time> next_expiry(const Data& data) {
  std::optional<Time> next;
  for (const Member& member : members_of(data)) {
    const std::optional<Time> expiry = member.outdated_at();
    if (expiry > data.outdated_until && (!next || expiry < next)) next = expiry;
  }
  return next;
}

void apply_spec(Data& data, const ControlPlane::Spec& spec, bool is_v1beta2,
                const Context& context) {
  data.spec = spec;
  data.provider = context.name().kind == "KubeadmControlPlane" ? Provider::kubeadm : Provider::rke2;
  data.counting =
      is_v1beta2 || context.under(v1beta2_counts) ? CountingRules::v1beta2 : CountingRules::fixed;
  if (context.under(fixed_counts)) data.counting = CountingRules::fixed;
  if (context.under(legacy_counts)) data.counting = CountingRules::legacy;
  note_expiries(data, context);
}

void specify(Data& data, const ControlPlane::Specified& specified, const Context& context) {
  apply_spec(data, specified.spec, false, context);
}

void observe(Data& data, const Observed& observed, const Context& context) {
  if (!data.seen) data.is_blind = observed.machines_listed != 0;
  // Resized depends on earlier events. For a control plane that was created before the capture
  // began, only the reported status reflects those events.
  if (data.is_blind) data.resized = observed.claim.resized;
  if (!data.seen || data.seen->claim.replicas != observed.claim.replicas)
    data.machines_unreported = 0;
  data.seen = observed;
  data.deleting |= observed.deleting;
  data.initialized |= observed.claim.initialized;
  apply_spec(data, observed.spec, observed.is_v1beta2, context);
}

void scale(Data& data, const ControlPlane::Scaled& scaled) {
  if (std::exchange(data.spec.replicas, scaled.replicas) == scaled.replicas || !data.seen) return;
  // The API server increments the generation on a scale, although the Scale object does not show
  // it.
  if (data.seen->generation) ++*data.seen->generation;
  data.seen->claim.is_current = false;
}

void probe(Data& data, const ControlPlane::Probed& probed) {
  data.initialized |= probed.initialized;
  data.has_kubeconfig = probed.has_kubeconfig;
  data.ready_nodes = probed.ready_nodes;
}

void start_deletion(Data& data) { data.deleting = true; }

void update_machine(Data& data, const Child<ClusterMachine>& machine, const Context& context) {
  if (machine.name.space != context.name().space) return;
  if (machine.after == nullptr) {
    data.machines.erase(machine.name.name);
    return;
  }
  data.machines[machine.name.name] = *machine.after;
  if (data.is_blind && machine.before == nullptr)
    ++(machine.created == Origin::born ? data.machines_unreported : data.machines_found);
  note_expiries(data, context);
}

// Whether the capture has shown enough Machines for the counts to be derived from them.
bool has_seen_all(const Data& data) {
  if (!data.is_blind || data.machines.empty()) return false;
  const std::optional<Replicas> listed = data.seen->machines_listed;
  return (listed && data.machines_found >= *listed) ||
         std::ssize(data.machines) - data.machines_unreported >= data.seen->claim.replicas;
}
void trust_machines(Data& data) { data.is_blind = false; }

constexpr std::string_view unknown_replicas_note =
    "spec.replicas is not a valid count, so the desired number of Machines is unknown";
bool knows_desired(const Data& data) { return data.spec.replicas != unknown_replicas; }

// Returns what the Resized condition should be. With the desired number of Machines, the condition
// keeps its value until all of them are ready.
std::optional<Condition> compute_resized(const Data& data) {
  if (data.is_blind || !knows_desired(data) || data.counting == CountingRules::v1beta2)
    return data.resized;
  const Counts counts = counts_of(data);
  Condition desired{.type = "Resized", .status = Truth::yes};
  if (counts.replicas != data.spec.replicas) {
    desired.status = Truth::no;
    desired.reason = counts.replicas < data.spec.replicas ? "ScalingUp" : "ScalingDown";
  } else if (counts.ready_machines < counts.replicas) {
    return data.resized;
  }
  const bool is_unchanged = data.resized && data.resized->status == desired.status &&
                            data.resized->reason == desired.reason;
  return is_unchanged ? data.resized : desired;
}
bool has_resized(const Data& data) { return compute_resized(data) != data.resized; }
void update_resized(Data& data) { data.resized = compute_resized(data); }

bool is_deleting(const Data& data) { return data.deleting; }
bool has_outdated(const Data& data) { return counts_of(data).outdated > 0; }
bool has_too_few(const Data& data) {
  return !has_outdated(data) && counts_of(data).replicas < data.spec.replicas;
}
bool has_too_many(const Data& data) {
  return knows_desired(data) && !has_outdated(data) &&
         counts_of(data).replicas > data.spec.replicas;
}
bool is_as_specified(const Data& data) {
  return !has_outdated(data) &&
         (!knows_desired(data) || counts_of(data).replicas == data.spec.replicas);
}

// A captured Machine without conditions may be ready. The reported status then decides.
bool is_readiness_unknown(const Data& data) {
  return data.seen && std::ranges::any_of(members_of(data), &Member::lacks_conditions);
}

// Only the RKE2 provider, before v1beta2, ever sets `status.ready` back to false.
bool can_turn_unready(const Data& data) {
  return data.provider == Provider::rke2 && data.counting != CountingRules::v1beta2;
}
bool has_come_up(const Data& data) {
  if (data.counting == CountingRules::v1beta2) return data.initialized;
  const Counts counts = counts_of(data);
  if (!counts.ready || is_readiness_unknown(data)) return data.seen && data.seen->claim.is_ready;
  return counts.ready > 0 && (!can_turn_unready(data) || counts.ready == counts.replicas);
}
bool has_gone_down(const Data& data) {
  if (!can_turn_unready(data)) return false;
  return data.is_blind || is_readiness_unknown(data) ? !data.seen->claim.is_ready
                                                     : counts_of(data).ready_machines == 0;
}
// `status.ready` also depends on earlier events, so it is copied from the reported status until the
// capture has shown all the Machines.
bool was_reported_ready(const Data& data, const Observed& observed, const Context& context) {
  return context.origin() == Origin::found && data.is_blind && observed.claim.is_ready;
}

using ScalingUp = State<"ScalingUp">;
using ScalingDown = State<"ScalingDown">;
using RollingOut = State<"RollingOut">;
using Steady = State<"Steady">;
using Deleting = State<"Deleting">;
using Live = AnyOf<ScalingUp, ScalingDown, RollingOut, Steady>;
using Any = AnyOf<ScalingUp, ScalingDown, RollingOut, Steady, Deleting>;

using NotReady = State<"NotReady">;
using Ready = State<"Ready">;

// Inside the struct below, `Child` would be looked up in the base class, so it needs an alias.
using MachineChanged = Child<ClusterMachine>;
using MachineExpired = At<"MachineExpired", next_expiry>;

void report_counts(const Data& data, const Counts& counts, Report& report) {
  const bool is_v1beta2 = data.counting == CountingRules::v1beta2;
  report.count("replicas", counts.replicas);
  report.count(is_v1beta2 ? "upToDateReplicas" : "updatedReplicas", counts.updated);
  if (is_readiness_unknown(data))
    return report.note("a Machine has no conditions, so the ready count is unknown");
  if (!counts.ready)
    return report.note("its ready count is of the workload cluster's Nodes, and so is unknown");
  report.count("readyReplicas", *counts.ready);
  if (is_v1beta2) return report.count("availableReplicas", counts.available);
  report.count("unavailableReplicas", counts.replicas - *counts.ready);
}

void report_conditions(const Data& data, const Counts& counts, Report& report) {
  if (data.counting != CountingRules::v1beta2) {
    if (!data.resized || !knows_desired(data)) return;
    report.condition("Resized", data.resized->status, data.resized->reason)
        .last_transition(data.resized->last_transition);
    return;
  }
  const Replicas desired = data.deleting ? 0 : data.spec.replicas;
  const auto report_condition = [&](const std::string& type, bool holds) {
    report.condition(type, holds, holds ? type : "Not" + type);
  };
  report_condition("RollingOut", counts.outdated > 0);
  if (desired == unknown_replicas) return;
  report_condition("ScalingUp", counts.replicas < desired);
  report_condition("ScalingDown", counts.replicas > desired);
}

void report_health(const Data& data, const Counts& counts, Report& report) {
  if (report.in<Deleting>()) return report.health(Health::terminating);
  // The Available condition of v1beta2 covers more than the Machines show, such as etcd's quorum.
  if (data.seen && data.seen->claim.failure && (data.is_blind || data.seen->is_v1beta2)) {
    return report.health(Health::failed, data.seen->is_v1beta2 ? "NotAvailable" : "Failed",
                         *data.seen->claim.failure);
  }
  for (const Member& member : members_of(data)) {
    if (!member->deleting && (member->failure || member->phase == ClusterMachine::Phase::failed))
      return report.health(Health::failed, "MachineFailed", member.name() + " has failed");
  }
  if (!knows_desired(data))
    return report.health(Health::unknown, "Malformed", unknown_replicas_note);
  if (data.is_blind && !data.seen->claim.is_current)
    return report.health(Health::in_progress, "LatestGenerationNotObserved");
  const bool has_deleting_machine =
      std::ranges::any_of(members_of(data), [](const Member& member) { return member->deleting; });
  if (!report.in<Steady>() || has_deleting_machine) return report.health(Health::in_progress);
  if ((is_readiness_unknown(data) ? data.seen->claim.ready : counts.ready_machines) <
      counts.replicas)
    return report.health(Health::in_progress, "MachinesNotReady");
  if (counts.updated < counts.replicas)
    return report.health(Health::in_progress, "MachinesNotUpToDate");
  // A capture shows neither the workload cluster's Nodes nor the Kubeadm configuration, so these
  // checks use the reported counts.
  if (data.seen && !data.is_blind && !counts.ready && data.seen->claim.is_current) {
    if (data.seen->claim.ready < counts.replicas)
      return report.health(Health::in_progress, "NodesNotReady");
    if (data.seen->claim.updated < counts.replicas)
      return report.health(Health::in_progress, "MachinesNotUpToDate");
  }
  report.health(Health::current);
}

struct ControlPlaneMachine : Machine<ControlPlane> {
  static constexpr bool is_built_in = true;
  static constexpr std::uint32_t revision = 2;
  static constexpr bool follows_spec = true;
  static constexpr std::array profiles{fixed_counts, legacy_counts, v1beta2_counts};
  static constexpr std::array conditions{
      ConditionType{"Resized", "it has had as many Machines as it wants, all ready (v1beta1)"},
      ConditionType{"RollingOut", "a Machine needs to be replaced (v1beta2)"},
      ConditionType{"ScalingUp", "it has too few Machines (v1beta2)"},
      ConditionType{"ScalingDown", "it has too many Machines (v1beta2)"}};

  using initial_state = Regions<ScalingUp, NotReady>;
  // clang-format off
  using transition_table = Table<
      Row<Any, ControlPlane::Specified, Stay, specify>,
      Row<Any, ControlPlane::Scaled,    Stay, scale>,
      Row<Any, ControlPlane::Probed,    Stay, probe>,
      Row<Any, DeletionStarted,         Stay, start_deletion>,
      Row<Any, Observed,                Stay, observe>,
      Row<Any, MachineChanged,          Stay, update_machine>,
      Row<Any, MachineExpired,          Stay, note_expiries>,

      Row<Any,                                       Then, Stay,        trust_machines, has_seen_all>,
      Row<Any,                                       Then, Stay,        update_resized, has_resized>,
      Row<Live,                                      Then, Deleting,    none,           is_deleting>,
      Row<AnyOf<ScalingUp, ScalingDown, Steady>,     Then, RollingOut,  none,           has_outdated>,
      Row<AnyOf<ScalingDown, RollingOut, Steady>,    Then, ScalingUp,   none,           has_too_few>,
      Row<AnyOf<ScalingUp, RollingOut, Steady>,      Then, ScalingDown, none,           has_too_many>,
      Row<AnyOf<ScalingUp, ScalingDown, RollingOut>, Then, Steady,      none,           is_as_specified>,

      Row<NotReady, Observed, Ready,    none, was_reported_ready>,
      Row<NotReady, Then,     Ready,    none, has_come_up>,
      Row<Ready,    Then,     NotReady, none, has_gone_down>>;
  // clang-format on

  static void report(const Data& data, Report& report) {
    const Counts counts = counts_of(data);
    if (data.seen) report.generation(data.seen->generation);
    knows_desired(data) ? report.desired(data.spec.replicas) : report.note(unknown_replicas_note);
    report_health(data, counts, report);
    if (data.spec.paused) report.note("it is paused");
    if (data.is_blind) {
      return report.note(fmt::format(
          "the capture {} of its Machines, so the counts are unknown, and the state and health "
          "come from the report",
          data.machines.empty() ? "shows none" : "has shown only some"));
    }
    if (data.seen && data.seen->machines_listed != 0)
      report.note("the counts assume that the capture holds all of its Machines");
    report_counts(data, counts, report);
    report_conditions(data, counts, report);
  }
};

}  // namespace

constinit const Definition ControlPlane::definition = define<ControlPlaneMachine>();

}  // namespace recount::control_plane
