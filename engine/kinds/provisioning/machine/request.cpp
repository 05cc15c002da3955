// The machine of a provisioning request. It has two independent regions: the validity of the input,
// and the progress of the children.
#include <recount/kinds/provisioning_request.hpp>

#include <fmt/format.h>

#include <recount/machine.hpp>

#include "engine/kinds/provisioning/machine/observed_request.hpp"
#include "engine/kinds/provisioning/machine/pass.hpp"
#include "engine/kinds/provisioning/machine/policies.hpp"

namespace recount::provisioning {
namespace {

using Data = Request::Data;
using Prepared = Request::Prepared;

// Region 1: the validity of the input

using Unchecked = State<"Unchecked">;
using Valid = State<"Valid">;
using Invalid = State<"Invalid">;
using AnyInput = AnyOf<Unchecked, Valid, Invalid>;

void choose_edition(Data& data, const Context& context) {
  const bool uses_2024_rules =
      context.under(o2ims_2024) ||
      (context.name().kind == "ClusterRequest" && !context.under(o2ims_2026));
  data.edition = uses_2024_rules ? Edition::of_2024 : Edition::of_2026;
}

void specify(Data& data, const Request::Specified& specified, const Context& context) {
  choose_edition(data, context);
  const bool is_same = std::exchange(data.spec, specified.spec) == specified.spec;
  if (data.deleting || (is_same && !data.standing.conditions.empty())) return;
  data.is_accepted = false;
  Tracker(data, context.now()).set_phase(Phase::pending, "");
}

void observe(Data& data, const Request::Observed& observed, const Context& context) {
  choose_edition(data, context);
  apply_observation(data, observed, context);
}

void prepare(Data& data, const Prepared& prepared, const Context& context) {
  choose_edition(data, context);
  record_preparation(data, prepared, context);
}

// The request is not being deleted, and a failure, if there is one, names a preparation stage.
bool is_valid_event(const Data& data, const Prepared& prepared) {
  return !data.deleting && (!prepared.failure || is_preparation_stage(prepared.failure->stage));
}
bool succeeded(const Data& data, const Prepared& prepared) {
  return is_valid_event(data, prepared) && !prepared.failure;
}
bool failed_internally(const Data& data, const Prepared& prepared) {
  return is_valid_event(data, prepared) && prepared.failure && prepared.failure->is_internal;
}
// The host got far enough to accept or reject the input.
bool was_evaluated(const Data& data, const Prepared& prepared) {
  return is_valid_event(data, prepared) && !failed_internally(data, prepared);
}

bool is_reported_invalid(const Data& data) {
  return data.seen && data.standing.input_error() != nullptr;
}
bool is_reported_valid(const Data& data) {
  return data.seen && data.standing.is_true(Stage::validation) && !is_reported_invalid(data);
}

// Region 2: the progress

using NotStarted = State<"NotStarted">;
using AwaitingHardware = State<"Hardware">;
using Installing = State<"Installing">;
using Configuring = State<"Configuring">;
using Configured = State<"Configured">;
using Deleting = State<"Deleting">;
using Live = AnyOf<NotStarted, AwaitingHardware, Installing, Configuring, Configured>;
using Any = AnyOf<NotStarted, AwaitingHardware, Installing, Configuring, Configured, Deleting>;

void track(Data& data, const Prepared& prepared, const Context& context) {
  Tracker tracker(data, context.now());
  finish_pass(data, tracker, prepared.unmatched_nodes);
}

template <class Kind, detail::LinkedChild<Kind> Data::* slot>
void update_linked_child(Data& data, const Child<Kind>& child) {
  detail::LinkedChild<Kind>& linked = data.*slot;
  // If two children of this kind are linked, the one that was linked later counts. Ignore changes
  // to the earlier one, such as its removal after its replacement has appeared.
  if (child.before != nullptr && child.name != linked.name) return;
  linked = {child.name, child.after != nullptr ? std::optional(*child.after) : std::nullopt};
  data.has_news = data.seen.has_value();
}
void hear_hardware(Data& data, const Child<Hardware>& child) {
  update_linked_child<Hardware, &Data::hardware>(data, child);
}
void hear_instance(Data& data, const Child<ClusterInstance>& child) {
  update_linked_child<ClusterInstance, &Data::instance>(data, child);
}
void hear_cluster(Data& data, const Child<ManagedCluster>& child) {
  update_linked_child<ManagedCluster, &Data::cluster>(data, child);
}

void hear_policy(Data& data, const Child<Policy>& child) {
  const std::string copy_name = child.name.space + '.' + child.name.name;
  if (child.before != nullptr && child.before->is_root) data.root_policies.erase(copy_name);
  if (child.before != nullptr && !child.before->is_root) data.policies.erase(child.name.name);
  data.has_news = data.seen.has_value();
  if (child.after == nullptr) return;
  if (child.after->is_root) {
    data.root_policies[copy_name] = *child.after;
    return;
  }
  data.policies[child.name.name] = *child.after;
  if (data.seen) data.policies_seen.insert(child.name.name);
}

void start_deletion(Data& data, const Context& context) {
  data.deleting = true;
  Tracker(data, context.now()).set_phase(Phase::deleting, "");
}

// A limit's timer is set only while its stage is under way, and only if the stage's condition is
// derived rather than copied from the reported status.
template <Stage stage>
std::optional<Time> deadline(const Data& data) {
  const std::string_view reason = data.standing.reason(stage);
  const bool is_running = stage == Stage::installation
                              ? !data.standing.is_true(stage) && reason != "Failed"
                              : reason == "InProgress" || reason == "TimedOut";
  if (!is_running || data.taken_from_report.contains(stage)) return std::nullopt;
  return deadline_of(data, stage);
}
using InstallLimit = At<"InstallLimit", deadline<Stage::installation>>;
using ConfigurationLimit = At<"ConfigurationLimit", deadline<Stage::configuration>>;

// When a limit runs out, check the children before reporting a timeout. They may have finished
// since the last pass.
void check_installation(Data& data, const Context& context) {
  Tracker(data, context.now()).follow_installation();
}
void check_policies(Data& data, const Context& context) {
  Tracker(data, context.now()).follow_policies();
}

bool is_deleting(const Data& data) { return data.deleting; }
bool has_news(const Data& data) { return data.has_news; }
bool is_installed(const Data& data) { return data.standing.is_true(Stage::installation); }
bool is_configured(const Data& data) {
  return is_installed(data) && data.standing.is_true(Stage::configuration);
}
bool is_unconfigured(const Data& data) { return is_installed(data) && !is_configured(data); }
bool is_installing(const Data& data) { return data.has_cluster && !is_installed(data); }
bool has_hardware(const Data& data) { return data.has_hardware; }

void report_health(const Data& data, Report& report) {
  const Standing& standing = data.standing;
  if (data.deleting) return report.health(Health::terminating);
  if (const Condition* error = standing.input_error()) {
    return report.in<Invalid>() ? report.health(Health::failed, "InvalidInput", error->message)
                                : report.health(Health::in_progress, "Retrying", error->message);
  }
  for (const auto& [stage, condition] : standing.conditions) {
    const bool is_failure = condition.reason.ends_with("Failed") || condition.reason == "TimedOut";
    if (condition.status != Truth::yes && (is_failure || condition.reason == "NotApplied"))
      return report.health(Health::failed, condition.reason, condition.message);
  }
  const Condition cause = standing.awaited() != nullptr ? *standing.awaited() : Condition();
  const bool is_done = data.edition == Edition::of_2026
                           ? standing.phase == Phase::fulfilled
                           : data.is_accepted && report.in<Configured>() && cause.type.empty();
  report.health(is_done ? Health::current : Health::in_progress, cause.reason, cause.message);
}

void report_notes(const Data& data, Report& report) {
  std::vector<std::string_view> taken;
  taken.reserve(data.taken_from_report.size());
  for (const Stage stage : data.taken_from_report) taken.push_back(name_of(stage));
  if (!taken.empty()) {
    report.note(fmt::format("taken from the report, since the capture does not show the cause: {}",
                            fmt::join(taken, ", ")));
  }
  if ((deadline<Stage::installation>(data) && !data.spec.installation_limit) ||
      (deadline<Stage::configuration>(data) && !data.spec.configuration_limit))
    report.note("the capture sets no time limit, so the default is assumed");
}

struct RequestMachine : Machine<Request> {
  static constexpr bool is_built_in = true;
  static constexpr Stamping stamping = Stamping::as_supplied;
  static constexpr std::array profiles{o2ims_2024, o2ims_2026};
  static constexpr std::array conditions{
      ConditionType{name_of(Stage::validation), "the input fits its template"},
      ConditionType{name_of(Stage::rendering), "it makes a valid ClusterInstance"},
      ConditionType{name_of(Stage::resources), "the cluster's Secrets and ConfigMaps are there"},
      ConditionType{name_of(Stage::hardware_rendering), "it makes a valid hardware object"},
      ConditionType{name_of(Stage::hardware), "the hardware object's Provisioned"},
      ConditionType{name_of(Stage::node_config), "the allocated nodes fit the hosts"},
      ConditionType{name_of(Stage::hardware_config), "the hardware object's Configured"},
      ConditionType{name_of(Stage::processing), "the ClusterInstance's templates were applied"},
      ConditionType{name_of(Stage::installation), "the ClusterInstance's Provisioned, in time"},
      ConditionType{name_of(Stage::configuration), "the policies are compliant, in time"},
      ConditionType{name_of(Stage::upgrade), "as reported"}};

  using initial_state = Regions<Unchecked, NotStarted>;
  // No row of the second region depends on the state of the first, so invalid input cannot stop the
  // tracking.
  // clang-format off
  using transition_table = Table<
      Row<AnyInput,                  Request::Specified, Stay,      specify>,
      Row<AnyInput,                  Request::Observed,  Stay,      observe>,
      Row<AnyInput,                  Prepared,           Valid,     prepare, succeeded>,
      Row<AnyInput,                  Prepared,           Unchecked, prepare, failed_internally>,
      Row<AnyInput,                  Prepared,           Invalid,   prepare, was_evaluated>,
      Row<AnyOf<Unchecked, Invalid>, Then,               Valid,     none,    is_reported_valid>,
      Row<AnyOf<Unchecked, Valid>,   Then,               Invalid,   none,    is_reported_invalid>,

      Row<Any,      Child<Hardware>,        Stay,     hear_hardware>,
      Row<Any,      Child<ClusterInstance>, Stay,     hear_instance>,
      Row<Any,      Child<ManagedCluster>,  Stay,     hear_cluster>,
      Row<Any,      Child<Policy>,          Stay,     hear_policy>,
      Row<Live,     Prepared,               Stay,     track,          was_evaluated>,
      Row<Live,     InstallLimit,           Stay,     check_installation>,
      Row<Live,     ConfigurationLimit,     Stay,     check_policies>,
      Row<Live,     DeletionStarted,        Deleting, start_deletion>,
      Row<Deleting, DeletionStarted,        Stay>,
      Row<Deleting, Prepared,               Stay>,

      Row<Live,                                                         Then, Deleting,         start_deletion, is_deleting>,
      Row<Live,                                                         Then, Stay,             evaluate,       has_news>,
      Row<AnyOf<NotStarted, AwaitingHardware, Installing, Configuring>, Then, Configured,       none,           is_configured>,
      Row<AnyOf<NotStarted, AwaitingHardware, Installing, Configured>,  Then, Configuring,      none,           is_unconfigured>,
      Row<AnyOf<NotStarted, AwaitingHardware, Configuring, Configured>, Then, Installing,       none,           is_installing>,
      Row<NotStarted,                                                   Then, AwaitingHardware, none,           has_hardware>>;
  // clang-format on

  static void report(const Data& data, Report& report) {
    for (const auto& [stage, condition] : data.standing.conditions) {
      const Report::Stamps stamps =
          report.condition(condition.type, condition.status, condition.reason, condition.message)
              .last_transition(condition.last_transition);
      if (data.seen) stamps.observed_generation(0);
    }
    if (data.standing.find(Stage::configuration) != nullptr && are_policies_known(data)) {
      const PolicyStats stats = summarize_policies(data);
      report.count("policies", stats.count);
      report.count("compliantPolicies", stats.count - std::ssize(stats.non_compliant));
    }
    report_health(data, report);
    if (!data.seen) return;
    report.generation(data.seen->generation);
    report_notes(data, report);
  }
};

}  // namespace

constinit const Definition Request::definition = define<RequestMachine>();

}  // namespace recount::provisioning
