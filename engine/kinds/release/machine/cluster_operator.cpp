// The ClusterOperator machine. Its state summarizes the conditions that the operator reports.
#include <recount/kinds/cluster_operator.hpp>

#include <algorithm>

#include <recount/machine.hpp>

namespace recount::release {
namespace {

using Data = ClusterOperator::Data;

using Unreported = State<"Unreported">;
using Unavailable = State<"Unavailable">;
using Degraded = State<"Degraded">;
using Progressing = State<"Progressing">;
using Available = State<"Available">;

void observe(Data& data, const ClusterOperator::Observed& observed, const Context& context) {
  const ClusterOperator::Observed old = std::exchange(data.seen, observed);
  if (context.origin() != Origin::driven) return;
  for (Condition& condition : data.seen.conditions) {
    if (condition.last_transition) continue;
    const Condition* before = find_condition(old.conditions, condition.type);
    const bool is_unchanged = before != nullptr && before->status == condition.status;
    condition.last_transition = is_unchanged ? before->last_transition : context.now();
  }
}

// Returns null unless the operator reports that condition as True.
const Condition* find_true_condition(const Data& data, std::string_view type) {
  const Condition* condition = find_condition(data.seen.conditions, type);
  return condition != nullptr && condition->status == Truth::yes ? condition : nullptr;
}

bool is_silent(const Data& data) {
  return find_condition(data.seen.conditions, "Available") == nullptr;
}
bool is_down(const Data& data) {
  return !is_silent(data) && find_true_condition(data, "Available") == nullptr;
}
bool is_degraded(const Data& data) {
  return find_true_condition(data, "Available") != nullptr &&
         find_true_condition(data, "Degraded") != nullptr;
}
bool is_healthy(const Data& data) {
  return find_true_condition(data, "Available") != nullptr &&
         find_true_condition(data, "Degraded") == nullptr;
}
bool is_changing(const Data& data) {
  return is_healthy(data) && find_true_condition(data, "Progressing") != nullptr;
}
bool is_at_rest(const Data& data) { return is_healthy(data) && !is_changing(data); }

struct ClusterOperatorMachine : Machine<ClusterOperator> {
  static constexpr bool is_built_in = true;
  static constexpr Stamping stamping = Stamping::as_supplied;
  static constexpr std::array conditions{
      ConditionType{"Available", "it says that it works"},
      ConditionType{"Degraded", "it says that it is lastingly worse than it should be"},
      ConditionType{"Progressing", "it says that it is changing"},
      ConditionType{"Upgradeable", "it allows an update to another minor version"},
      ConditionType{"Failing", "the name of Degraded before April 2019"}};

  using initial_state = Regions<Unreported>;
  // clang-format off
  using transition_table = Table<
      Row<AnyOf<Unreported, Unavailable, Degraded, Progressing, Available>, ClusterOperator::Observed, Stay, observe>,

      Row<AnyOf<Unavailable, Degraded, Progressing, Available>,   Then, Unreported,  none, is_silent>,
      Row<AnyOf<Unreported, Degraded, Progressing, Available>,    Then, Unavailable, none, is_down>,
      Row<AnyOf<Unreported, Unavailable, Progressing, Available>, Then, Degraded,    none, is_degraded>,
      Row<AnyOf<Unreported, Unavailable, Degraded, Available>,    Then, Progressing, none, is_changing>,
      Row<AnyOf<Unreported, Unavailable, Degraded, Progressing>,  Then, Available,   none, is_at_rest>>;
  // clang-format on

  static void report(const Data& data, Report& report) {
    for (const ConditionType& type : conditions) {
      if (const Condition* condition = find_condition(data.seen.conditions, type.name))
        report.condition(*condition);
    }
    const auto report_health_from = [&](Health health, std::string_view type) {
      const Condition& cause = *find_condition(data.seen.conditions, type);
      report.health(health, cause.reason, cause.message);
    };
    if (report.in<Unavailable>()) report_health_from(Health::failed, "Available");
    if (report.in<Degraded>()) report_health_from(Health::failed, "Degraded");
    if (report.in<Progressing>()) report_health_from(Health::in_progress, "Progressing");
    if (report.in<Available>()) report.health(Health::current);
  }

  static ClusterOperator::Summary summary(const Data& data) {
    ClusterOperator::Summary summary{.versions = data.seen.versions,
                                     .is_owned = data.seen.is_owned};
    for (const ConditionType& type : conditions) {
      if (const Condition* condition = find_condition(data.seen.conditions, type.name))
        summary.conditions.emplace_back(*condition).message.clear();
    }
    return summary;
  }
};

}  // namespace

ClusterOperator::Observed ClusterOperator::healthy_at(std::string version) {
  return {.conditions = {{.type = "Available", .status = Truth::yes},
                         {.type = "Degraded", .status = Truth::no},
                         {.type = "Progressing", .status = Truth::no}},
          .versions = {{"operator", std::move(version)}}};
}

constinit const Definition ClusterOperator::definition = define<ClusterOperatorMachine>();

}  // namespace recount::release
