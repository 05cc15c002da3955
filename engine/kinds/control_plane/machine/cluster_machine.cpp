// The state machine for a Cluster API Machine. Its states follow the reported phase and Ready
// condition.
#include <recount/kinds/cluster_machine.hpp>

#include <recount/machine.hpp>

namespace recount::control_plane {
namespace {

using Data = ClusterMachine::Data;
using Observed = ClusterMachine::Observed;
using Phase = ClusterMachine::Phase;

using Pending = State<"Pending">;
using Provisioning = State<"Provisioning">;
using Provisioned = State<"Provisioned">;
using Running = State<"Running">;
using Failed = State<"Failed">;
using Deleting = State<"Deleting">;
using Live = AnyOf<Pending, Provisioning, Provisioned, Running, Failed>;

using NotReady = State<"NotReady">;
using Ready = State<"Ready">;
using Unknown = State<"Unknown">;  // there is no Ready condition, or its status is Unknown

void observe(Data& data, const Observed& observed, const Context& context) {
  const Data old = std::exchange(data, observed);
  data.deleting |= old.deleting;
  if (!data.created) data.created = old.created;
  if (!data.created && context.origin() == Origin::driven) data.created = context.now();
}
void start_deletion(Data& data) { data.deleting = true; }

template <Phase phase>
bool is(const Data& data) {
  return data.phase == phase;
}
bool is_deleting(const Data& data) { return data.deleting; }

// Prefers the Ready condition of v1beta2, which also covers the health of the Machine's Node.
const Condition* ready_condition(const Data& data) {
  const Condition* newer =
      data.v1beta2_conditions ? find_condition(*data.v1beta2_conditions, "Ready") : nullptr;
  return newer != nullptr ? newer : data.condition("Ready");
}

// A Machine that is not running yet is not ready, whether or not a condition says so.
Truth readiness(const Data& data) {
  if (const Condition* ready = ready_condition(data)) return ready->status;
  const bool may_be_up = data.phase == Phase::provisioned || data.phase == Phase::running;
  return may_be_up ? Truth::unknown : Truth::no;
}
bool is_ready(const Data& data) { return readiness(data) == Truth::yes; }
bool is_not_ready(const Data& data) { return readiness(data) == Truth::no; }
bool is_unknown(const Data& data) { return readiness(data) == Truth::unknown; }

Health health_of(const Data& data) {
  if (data.deleting) return Health::terminating;
  if (data.failure || data.phase == Phase::failed) return Health::failed;
  const bool is_running_without_ready =
      ready_condition(data) == nullptr && data.phase == Phase::running;
  return data.phase >= Phase::provisioned && (is_ready(data) || is_running_without_ready)
             ? Health::current
             : Health::in_progress;
}

struct ClusterMachineMachine : Machine<ClusterMachine> {
  static constexpr bool is_built_in = true;
  static constexpr std::uint32_t revision = 2;
  static constexpr Stamping stamping = Stamping::as_supplied;
  static constexpr std::array conditions{ConditionType{"Ready", "as its controller reports"}};

  using initial_state = Regions<Pending, NotReady>;
  // A capture can miss any part of a Machine's life, and a running Machine can lose its Node, so
  // almost any phase can follow any other.
  // clang-format off
  using transition_table = Table<
      Row<Live,     Observed,        Stay,     observe>,
      Row<Deleting, Observed,        Stay,     observe>,
      Row<Live,     DeletionStarted, Deleting, start_deletion>,
      Row<Deleting, DeletionStarted, Stay>,

      Row<Live,                                               Then, Deleting,     none, is_deleting>,
      Row<AnyOf<Pending, Provisioned, Running, Failed>,       Then, Provisioning, none, is<Phase::provisioning>>,
      Row<AnyOf<Pending, Provisioning, Running, Failed>,      Then, Provisioned,  none, is<Phase::provisioned>>,
      Row<AnyOf<Pending, Provisioning, Provisioned, Failed>,  Then, Running,      none, is<Phase::running>>,
      Row<AnyOf<Pending, Provisioning, Provisioned, Running>, Then, Failed,       none, is<Phase::failed>>,

      Row<AnyOf<NotReady, Unknown>, Then, Ready,    none, is_ready>,
      Row<AnyOf<Ready, Unknown>,    Then, NotReady, none, is_not_ready>,
      Row<AnyOf<NotReady, Ready>,   Then, Unknown,  none, is_unknown>>;
  // clang-format on

  static void report(const Data& data, Report& report) {
    const Condition* found = ready_condition(data);
    if (found != nullptr) report.condition(*found);
    const Condition unready = found != nullptr && !is_ready(data) ? *found : Condition();
    report.health(health_of(data), unready.reason, data.failure.value_or(unready.message));
  }

  static Data summary(const Data& data) { return data; }
};

}  // namespace

ClusterMachine::Observed ClusterMachine::Observed::healthy(Recipe recipe) {
  Observed observed{.recipe = std::move(recipe), .phase = Phase::running};
  observed.conditions.emplace();
  for (const char* type :
       {"Ready", "AgentHealthy", "EtcdMemberHealthy", "EtcdPodHealthy", "APIServerPodHealthy",
        "ControllerManagerPodHealthy", "SchedulerPodHealthy"}) {
    observed.conditions->push_back({.type = type, .status = Truth::yes});
  }
  return observed;
}

const Condition* ClusterMachine::Observed::condition(std::string_view type) const {
  const auto& list = conditions ? conditions : v1beta2_conditions;
  return list ? find_condition(*list, type) : nullptr;
}

bool ClusterMachine::Observed::is_true(std::string_view type) const {
  const Condition* found = condition(type);
  return found != nullptr && found->status == Truth::yes;
}

constinit const Definition ClusterMachine::definition = define<ClusterMachineMachine>();

}  // namespace recount::control_plane
