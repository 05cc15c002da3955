// The machines of a request's children. Each state only mirrors the status that the child reports.
#include <recount/kinds/provisioning.hpp>

#include <utility>

#include <recount/machine.hpp>

namespace recount::provisioning {
namespace {

using Deleting = State<"Deleting">;

// Replaces the data, except that a deletion that has started stays started.
template <class Data>
void observe(Data& data, const Data& observed) {
  data.deleting |= std::exchange(data, observed).deleting;
}
template <class Data>
void start_deletion(Data& data) {
  data.deleting = true;
}
template <class Data>
bool is_deleting(const Data& data) {
  return data.deleting;
}

// Hardware and ClusterInstance

using Pending = State<"Pending">;
using Provisioning = State<"Provisioning">;
using Provisioned = State<"Provisioned">;
using Failed = State<"Failed">;

// These return the condition that decides the child's state, or null if the child has not reported
// it.
const Condition* deciding_condition(const Hardware::Data& data) {
  return find_condition(data.conditions, "Provisioned");
}
const Condition* deciding_condition(const ClusterInstance::Data& data) {
  const Condition* unprocessed = data.unprocessed();
  return unprocessed != nullptr ? unprocessed : find_condition(data.conditions, "Provisioned");
}

template <class Data>
bool is_provisioned(const Data& data) {
  return deciding_condition(data) != nullptr && deciding_condition(data)->status == Truth::yes;
}
template <class Data>
bool has_failed(const Data& data) {
  if (deciding_condition(data) == nullptr || is_provisioned(data)) return false;
  const std::string& reason = deciding_condition(data)->reason;
  return reason == "Failed" || reason == "TimedOut" || reason == "InvalidUserInput";
}
template <class Data>
bool is_under_way(const Data& data) {
  return !data.conditions.empty() && !is_provisioned(data) && !has_failed(data);
}

// The machine of both Hardware and ClusterInstance.
template <class Kind>
struct ProvisionedMachine : Machine<Kind> {
  static constexpr bool is_built_in = true;
  using Data = typename Kind::Data;
  using Live = AnyOf<Pending, Provisioning, Provisioned, Failed>;

  static constexpr Stamping stamping = Stamping::as_supplied;
  static constexpr std::array conditions{ConditionType{"Provisioned", "as its controller reports"}};

  using initial_state = Regions<Pending>;
  // clang-format off
  using transition_table = Table<
      Row<Live,     Data,            Stay,     observe<Data>>,
      Row<Deleting, Data,            Stay,     observe<Data>>,
      Row<Live,     DeletionStarted, Deleting, start_deletion<Data>>,
      Row<Deleting, DeletionStarted, Stay>,

      Row<Live,                                      Then, Deleting,     none, is_deleting<Data>>,
      Row<AnyOf<Pending, Provisioned, Failed>,       Then, Provisioning, none, is_under_way<Data>>,
      Row<AnyOf<Pending, Provisioning, Failed>,      Then, Provisioned,  none, is_provisioned<Data>>,
      Row<AnyOf<Pending, Provisioning, Provisioned>, Then, Failed,       none, has_failed<Data>>>;
  // clang-format on

  static void report(const Data& data, Report& report) {
    if (const Condition* own = find_condition(data.conditions, "Provisioned"))
      report.condition(*own);
    if (data.deleting) return report.health(Health::terminating);
    if (is_provisioned(data)) return report.health(Health::current);
    const Condition cause =
        deciding_condition(data) != nullptr ? *deciding_condition(data) : Condition();
    report.health(has_failed(data) ? Health::failed : Health::in_progress, cause.reason,
                  cause.message);
  }

  static Data summary(const Data& data) { return data; }
};

// Policy

using Compliant = State<"Compliant">;
using NonCompliant = State<"NonCompliant">;

void take(Policy::Data& data, const Policy::Observed& observed) { data = observed; }
bool complies(const Policy::Data& data) { return data.compliance == Policy::Compliance::compliant; }
bool violates(const Policy::Data& data) {
  return data.compliance == Policy::Compliance::non_compliant;
}
bool is_undecided(const Policy::Data& data) { return !complies(data) && !violates(data); }

struct PolicyMachine : Machine<Policy> {
  static constexpr bool is_built_in = true;
  using initial_state = Regions<Pending>;
  // clang-format off
  using transition_table = Table<
      Row<AnyOf<Pending, Compliant, NonCompliant>, Policy::Observed, Stay, take>,

      Row<AnyOf<Pending, NonCompliant>,   Then, Compliant,    none, complies>,
      Row<AnyOf<Pending, Compliant>,      Then, NonCompliant, none, violates>,
      Row<AnyOf<Compliant, NonCompliant>, Then, Pending,      none, is_undecided>>;
  // clang-format on

  static void report(const Data& data, Report& report) {
    // A root policy that is placed on no cluster never gets a compliance state, so it is not in
    // progress.
    const bool is_idle = data.is_root && data.compliance == Policy::Compliance::unknown;
    report.health(complies(data) || is_idle ? Health::current : Health::in_progress);
  }

  static Data summary(const Data& data) { return data; }
};

// ManagedCluster

using NotReady = State<"NotReady">;
using Ready = State<"Ready">;

bool is_ready(const ManagedCluster::Data& data) { return data.is_ready(); }
bool is_not_ready(const ManagedCluster::Data& data) { return !data.is_ready(); }

struct ManagedClusterMachine : Machine<ManagedCluster> {
  static constexpr bool is_built_in = true;
  using Live = AnyOf<NotReady, Ready>;

  using initial_state = Regions<NotReady>;
  // clang-format off
  using transition_table = Table<
      Row<Live,     Data,            Stay,     observe<Data>>,
      Row<Deleting, Data,            Stay,     observe<Data>>,
      Row<Live,     DeletionStarted, Deleting, start_deletion<Data>>,
      Row<Deleting, DeletionStarted, Stay>,

      Row<Live,     Then, Deleting, none, is_deleting<Data>>,
      Row<NotReady, Then, Ready,    none, is_ready>,
      Row<Ready,    Then, NotReady, none, is_not_ready>>;
  // clang-format on

  static void report(const Data& data, Report& report) {
    if (data.deleting) return report.health(Health::terminating);
    if (!data.is_accepted) return report.health(Health::in_progress, "NotAccepted");
    if (!data.has_joined) return report.health(Health::in_progress, "NotJoined");
    if (!data.is_available) return report.health(Health::in_progress, "NotAvailable");
    report.health(Health::current);
  }

  static Data summary(const Data& data) { return data; }
};

}  // namespace

const Condition* ClusterInstance::Observed::unprocessed() const {
  for (const std::string_view type : processing) {
    const Condition* found = find_condition(conditions, type);
    if (found != nullptr && found->status != Truth::yes) return found;
  }
  return nullptr;
}

constinit const Definition Hardware::definition = define<ProvisionedMachine<Hardware>>();
constinit const Definition ClusterInstance::definition =
    define<ProvisionedMachine<ClusterInstance>>();
constinit const Definition Policy::definition = define<PolicyMachine>();
constinit const Definition ManagedCluster::definition = define<ManagedClusterMachine>();

}  // namespace recount::provisioning
