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
bool is_ready(const Data& data) { return data.is_true("Ready"); }
bool is_not_ready(const Data& data) { return !is_ready(data); }

Health health_of(const Data& data) {
  if (data.deleting) return Health::terminating;
  if (data.failure || data.phase == Phase::failed) return Health::failed;
  const bool is_running_without_ready =
      data.condition("Ready") == nullptr && data.phase == Phase::running;
  return data.phase >= Phase::provisioned && (is_ready(data) || is_running_without_ready)
             ? Health::current
             : Health::in_progress;
}

struct ClusterMachineMachine : Machine<ClusterMachine> {
  static constexpr bool is_built_in = true;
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

      Row<NotReady, Then, Ready,    none, is_ready>,
      Row<Ready,    Then, NotReady, none, is_not_ready>>;
  // clang-format on

  static void report(const Data& data, Report& report) {
    const Condition* found = data.condition("Ready");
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
