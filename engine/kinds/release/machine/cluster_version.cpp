// The ClusterVersion machine. The action of an event records the event in the data and sets
// `needs_pass`, `needs_conditions` or `next_mode`. The `Then` rows then switch the mode, compute
// the pass and update the conditions.
#include <recount/kinds/cluster_version.hpp>

#include <algorithm>
#include <charconv>

#include <recount/machine.hpp>

#include "engine/kinds/release/machine/checks.hpp"
#include "engine/kinds/release/machine/conditions.hpp"
#include "engine/kinds/release/machine/data_v1.hpp"
#include "engine/kinds/release/machine/failed_manifests.hpp"
#include "engine/kinds/release/machine/gate.hpp"
#include "engine/kinds/release/machine/history.hpp"
#include "engine/kinds/release/machine/holds.hpp"
#include "engine/kinds/release/machine/inference.hpp"
#include "engine/kinds/release/machine/pass.hpp"
#include "engine/kinds/release/machine/reported_state.hpp"
#include "engine/kinds/release/machine/write_faults.hpp"

namespace recount::release {
namespace {

using CV = ClusterVersion;
using detail::WriteState;

using Unknown = State<"Unknown">;
using Initializing = State<"Initializing">;
using Updating = State<"Updating">;
using Reconciling = State<"Reconciling">;
using Running = AnyOf<Initializing, Updating, Reconciling>;
using Any = AnyOf<Unknown, Initializing, Updating, Reconciling>;

Mode current_mode(const Context& context) {
  if (context.in<Updating>()) return Mode::updating;
  return context.in<Reconciling>() ? Mode::reconciling : Mode::initializing;
}

bool is_driven(const Data& /*data*/, const Context& context) {
  return context.origin() == Origin::driven;
}
bool is_observed(const Data& data, const Context& context) { return !is_driven(data, context); }

// Starting an install or an update

// Starts to apply the payload from its first manifest, and forgets the results of earlier writes.
void start_round(Data& data) {
  data.round = Round{static_cast<std::uint32_t>(data.round) + 1};
  data.writing.assign(data.payload.manifests().size(),
                      data.needs_writes ? WriteState::awaited : WriteState::written);
  data.refusals.clear();
  data.pass = {};
  data.needs_pass = true;
}

void request(Data& data, const CV::UpdateRequested& requested) {
  if (std::exchange(data.requested, requested.target) != requested.target)
    data.load_failure.reset();
  data.needs_conditions = true;
}
bool names_version(const Data& /*data*/, const CV::UpdateRequested& requested) {
  return !requested.target.version.empty();
}

void load(Data& data, const CV::PayloadLoaded& loaded) {
  data.loaded[loaded.version] = loaded;
  if (!data.hearsay) data.load_failure.reset();
  data.needs_pass = true;
}

void turn_down(Data& data, const CV::PayloadRejected& rejected) {
  data.load_failure = rejected.objection;
  data.needs_conditions = true;
}

void hold(Data& data, const CV::UpgradeHeld& held) {
  data.hold = held.objection;
  data.needs_conditions = true;
}

// This never holds in a capture, where only the reported status says that a request was accepted.
bool may_begin(const Data& data, const Context& context) {
  return !data.hearsay && data.requested && has_pending_request(data) &&
         find_loaded_payload(data, data.requested->version) != nullptr &&
         !check_request(data, current_mode(context), FeatureGates(data, context));
}

void begin(Data& data, const Context& context) {
  const std::string risks = failed_checks(data, current_mode(context), FeatureGates(data, context));
  const Target old = std::exchange(data.target, data.requested.value_or(data.target));
  if (old.version != data.target.version || old.image != data.target.image) {
    push_history_entry(
        data.history,
        {.version = data.target.version,
         .image = data.target.image,
         .started = context.now(),
         .accepted_risks = risks.empty() ? "" : "Forced through blocking failures: " + risks});
    data.clocks.clear();
  }
  const CV::PayloadLoaded loaded = *find_loaded_payload(data, data.target.version);
  data.payload = loaded.payload;
  data.needs_writes = loaded.needs_writes;
  if (old.version != data.target.version && !old.version.empty()) data.loaded.erase(old.version);
  data.last_progress = context.now();
  start_round(data);
}

void configure(Data& data, const CV::SettingsChanged& changed) {
  if (std::exchange(data.settings, changed.settings) != changed.settings) start_round(data);
}
bool changes_settings(const Data& data, const CV::SettingsChanged& changed) {
  return data.settings != changed.settings;
}

// Recording the inputs of a pass

void start_pass(Data& data, const CV::PassStarted& started, const Context& context) {
  data.controller_error.clear();
  data.needs_pass = true;
  if (data.hearsay) return apply_logged_pass_start(data, started, context);
  std::ranges::replace(data.writing, WriteState::written, WriteState::due_again);
}

// A host may report only a write of the current round that the pass has reached. A log may report
// any write.
template <class Event>
bool is_reached(const Data& data, const Event& event) {
  if (data.hearsay) return true;
  const std::optional<std::size_t> position = position_of(data.payload, event.write.task);
  if (!position || event.write.round != data.round || data.payload.manifests()[*position].is_gate())
    return false;
  return data.pass.fates[*position] != Fate::blocked ||
         std::ranges::find(data.pass.writes, event.write) != data.pass.writes.end();
}

void note_write(Data& data, const CV::ManifestApplied& applied) {
  const Task& task = applied.write.task;
  std::erase_if(data.refusals, [&](const detail::RefusedWrite& refusal) {
    return is_same_manifest(refusal.task, task);
  });
  if (const auto position = position_of(data.payload, task))
    data.writing[*position] = applied.was_skipped ? WriteState::skipped : WriteState::written;
  data.needs_pass = true;
}

void note_workload(Data& data, const CV::WorkloadObserved& observed) {
  data.broken_workloads.erase(observed.workload);
  if (auto fault = check_workload(observed.workload, observed.conditions))
    data.broken_workloads.emplace(observed.workload, std::move(*fault));
  if (!data.broken_workloads.contains(observed.workload) &&
      Status{.conditions = observed.conditions}.is_true("Available"))
    forget_logged_failure(data, observed.workload);
  data.needs_pass = true;
}

void note_namespace(Data& data, const CV::NamespaceObserved& observed) {
  data.run_level_labels[observed.name] = observed.run_level_label;
  data.needs_pass = true;
}

void note_operator(Data& data, const Child<ClusterOperator>& update, const Context& context) {
  const bool was_up = is_apiserver_up(data);
  if (update.after != nullptr) {
    data.operators[update.name.name] = *update.after;
  } else {
    data.operators.erase(update.name.name);
  }
  data.needs_pass = true;
  if (!data.hearsay) return;
  data.hearsay->operators_seen.insert(update.name.name);
  forget_logged_failure(data, update.name);
  if (update.after == nullptr && context.in<Initializing, Updating>() &&
      position_of_gate(data.payload, update.name.name))
    data.hearsay->deleted_gates.insert(update.name.name);
  // Once openshift-apiserver is up, forbidden writes succeed. The log need not show the successful
  // retry.
  if (context.under(namespace_gate) && !was_up && is_apiserver_up(data)) {
    std::erase_if(data.refusals, [](const detail::RefusedWrite& refusal) {
      return refusal.error == WriteError::forbidden;
    });
  }
}

void set_levels(Data& data, const detail::LevelsGiven& supplied) {
  if (!data.hearsay) return;
  for (const auto& [name, level] : supplied.levels) data.hearsay->levels[name] = level;
  data.needs_pass = true;
}

void note_error(Data& data, const CV::ControllerFailed& failed) {
  data.controller_error = failed.error;
  data.needs_conditions = true;
}

void restart(Data& data) {
  data.clocks.clear();
  data.controller_error.clear();
  data.needs_pass = true;
  // A log alone shows too little of the history to derive the mode from it.
  const bool knows_history = !data.hearsay || !data.hearsay->report.history.empty();
  if (knows_history && !data.history.empty()) data.next_mode = mode_from_history(data.history);
}

// Running a pass and completing an update

template <Mode mode>
bool next_mode_is(const Data& data) {
  return data.next_mode == mode;
}
void enter_mode(Data& data) {
  data.next_mode.reset();
  data.needs_pass = true;
}

// In a capture, uses the payload that the user gave for the target release, or else infers one.
void choose_payload(Data& data, const detail::ReportedState& reported_state) {
  const CV::PayloadLoaded* supplied = find_loaded_payload(data, data.target.version);
  data.is_inferred = supplied == nullptr;
  auto operators = data.operators;
  for (const std::string& name : reported_state.deleted_gates) operators[name].is_owned = true;
  Payload payload =
      data.is_inferred ? infer_payload(operators, reported_state.levels) : supplied->payload;
  if (payload == data.payload) return;
  data.payload = std::move(payload);
  data.writing.assign(data.payload.manifests().size(), WriteState::written);
}

bool needs_pass(const Data& data) { return data.needs_pass; }
void pass(Data& data, const Context& context) {
  const std::optional<Time> now = context.stamp().known();
  const std::int64_t done = data.pass.count(Fate::done);
  if (data.hearsay) choose_payload(data, *data.hearsay);
  run_pass(data, current_mode(context), FeatureGates(data, context), now);
  if (data.hearsay) record_unseen_blockers(data, FeatureGates(data, context));
  if (data.pass.count(Fate::done) > done) data.last_progress = now;
  data.needs_pass = false;
  data.needs_conditions = true;
}

bool is_clean(const Data& data) {
  return data.pass.count(Fate::blocked) == 0 &&
         std::ranges::none_of(data.pass.faults, &Fault::blocks) && can_verify_completion(data);
}
bool is_said_complete(const Data& data, const Context& context) {
  return is_reported_completion_credible(data, FeatureGates(data, context));
}

void complete(Data& data, const Context& context) {
  data.mode_since = context.stamp().known();
  // Prefer the reported completion time, because a dump may have been taken long after the update
  // ended. But if the last gate was seen to pass at a measured time, that time is right, and an
  // earlier reported time is wrong.
  if (data.hearsay) {
    const std::optional<Update> claimed = std::exchange(data.hearsay->claimed, std::nullopt);
    const bool was_seen_to_end = is_clean(data) && context.stamp().timing == Timing::measured;
    if (claimed && claimed->ended && !was_seen_to_end) data.mode_since = claimed->ended;
  }
  Update& head = data.history.front();
  if (!std::exchange(head.is_completed, true)) head.ended = data.mode_since;
  data.needs_pass = true;
}

std::optional<Time> next_limit(const Data& data) { return data.next_limit; }
using WaitLimit = At<"WaitLimit", next_limit>;

void reconsider(Data& data) { data.needs_conditions = true; }
bool needs_conditions(const Data& data) { return data.needs_conditions || data.needs_pass; }
void set_conditions(Data& data, const Context& context) {
  track_holds(data, context.stamp().known());
  update_conditions(data, FeatureGates(data, context), context.stamp().known());
  data.needs_conditions = data.needs_pass = false;
}

// Reporting the status

// Returns the run level of the first manifest that failed. Only an upgrade waits at a level.
std::optional<std::int64_t> first_failed_level(const Data& data) {
  const auto held = std::ranges::find(data.pass.fates, Fate::failed);
  if (data.pass.mode != Mode::updating || held == data.pass.fates.end()) return std::nullopt;
  const auto position = static_cast<std::size_t>(held - data.pass.fates.begin());
  const std::string level =
      place_of(data.payload.manifests()[position].file).value_or(Place()).level;
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(level.data(), level.data() + level.size(), number);
  return error == std::errc() ? std::optional(number) : std::nullopt;
}

void report_counts(const Data& data, Report& report) {
  const PayloadPass& pass = data.pass;
  if (const std::optional<std::int64_t> level = first_failed_level(data))
    report.count("heldAtLevel", *level);
  if (pass.is_blind) return;
  std::set<std::string_view> gated;
  for (const Manifest& manifest : data.payload.manifests()) {
    if (manifest.is_gate()) gated.insert(manifest.object.name);
  }
  report.count("operators", std::ssize(gated));
  report.count("updatedOperators", std::ranges::count_if(data.operators, [&](const auto& entry) {
                 return gated.contains(entry.first) &&
                        entry.second.version() == data.target.version;
               }));
  if (data.is_inferred) return;
  report.count("manifests", std::ssize(pass.fates));
  report.count("done", pass.count(Fate::done));
  report.count("failed", pass.count(Fate::failed));
  report.count("skipped", pass.count(Fate::skipped));
  report.count("blocked", pass.count(Fate::blocked));
}

void report_health(const Data& data, Report& report) {
  const Condition* failing = find_condition(data.conditions, "Failing");
  const Condition& progressing = *find_condition(data.conditions, "Progressing");
  if (failing->reason == not_in_capture && data.hearsay) {
    const Condition* reported = find_condition(data.hearsay->report.conditions, "Failing");
    report.note(std::string("the capture does not show all of its operators") +
                (reported != nullptr ? ", so its state and health are as reported" : ""));
    if (reported != nullptr) failing = reported;
  }
  if (failing->status == Truth::yes)
    return report.health(Health::failed, failing->reason, failing->message);
  if (data.hearsay && data.hearsay->hidden_failure) {
    report.note("it is said to fail at a manifest that is no gate, so its health is as reported");
    return report.health(Health::failed, data.hearsay->hidden_failure->reason,
                         data.hearsay->hidden_failure->message);
  }
  if (report.in<Reconciling>()) return report.health(Health::current);
  report.health(Health::in_progress, progressing.reason, progressing.message);
}

// Reports the health of a ClusterVersion whose release is unknown.
void report_logged_health(const Data& data, Report& report) {
  const std::vector<Fault> faults = known_faults(data);
  const auto failure =
      std::ranges::find_if(faults, [](const Fault& fault) { return fault.reason != updating; });
  if (failure != faults.end()) {
    report.health(Health::failed, failure->reason, failure->message);
  } else if (!faults.empty()) {
    report.health(Health::in_progress, faults.front().reason, faults.front().message);
  }
}

struct ClusterVersionMachine : Machine<ClusterVersion> {
  static constexpr bool is_built_in = true;
  static constexpr std::uint32_t revision = 2;
  static constexpr Stamping stamping = Stamping::as_supplied;
  static constexpr bool follows_spec = true;
  static constexpr std::array profiles{current, doc2019, staged, serial, namespace_gate};
  static constexpr std::array conditions{
      ConditionType{"Available", "some release has been applied in full"},
      ConditionType{"Failing", "a pass is blocked, and any grace for that has run out"},
      ConditionType{"Progressing", "it is installing or updating"},
      ConditionType{"Upgradeable", "False while a minor update is forbidden, and otherwise absent"},
      ConditionType{"ReleaseAccepted", "the requested release has passed the checks"}};

  using initial_state = Regions<Unknown>;
  // clang-format off
  using transition_table = Table<
      Row<Any,         CV::UpdateRequested,     Stay,     request,        names_version>,
      Row<Reconciling, CV::SettingsChanged,     Updating, configure,      changes_settings>,
      Row<Any,         CV::SettingsChanged,     Stay,     configure>,
      Row<Any,         CV::PayloadLoaded,       Stay,     load>,
      Row<Any,         CV::PayloadRejected,     Stay,     turn_down>,
      Row<Any,         CV::UpgradeHeld,         Stay,     hold>,
      Row<Any,         CV::PassStarted,         Stay,     start_pass>,
      Row<Any,         CV::ManifestApplied,     Stay,     note_write,     is_reached<CV::ManifestApplied>>,
      Row<Any,         CV::ManifestFailed,      Stay,     note_refusal,   is_reached<CV::ManifestFailed>>,
      Row<Any,         CV::WorkloadObserved,    Stay,     note_workload>,
      Row<Any,         CV::NamespaceObserved,   Stay,     note_namespace>,
      Row<Any,         CV::ControllerFailed,    Stay,     note_error>,
      Row<Any,         CV::ControllerRestarted, Stay,     restart>,
      Row<Any,         detail::VersionObserved, Stay,     take_report,     is_observed>,
      Row<Any,         detail::PassEnded,       Stay,     take_logged_end, is_observed>,
      Row<Any,         detail::FailureLogged,   Stay,     note_logged_failure, is_observed>,
      Row<Any,         detail::LevelsGiven,     Stay,     set_levels,      is_observed>,
      Row<Any,         Child<ClusterOperator>,  Stay,     note_operator>,
      Row<Running,     WaitLimit,               Stay,     reconsider>,

      // A reported status, a log line or a restart has selected the mode.
      Row<Any, Then, Initializing, enter_mode, next_mode_is<Mode::initializing>>,
      Row<Any, Then, Updating,     enter_mode, next_mode_is<Mode::updating>>,
      Row<Any, Then, Reconciling,  enter_mode, next_mode_is<Mode::reconciling>>,

      Row<Running,                       Then, Stay,         pass,           needs_pass>,
      Row<AnyOf<Initializing, Updating>, Then, Reconciling,  complete,       is_clean>,
      Row<AnyOf<Initializing, Updating>, Then, Reconciling,  complete,       is_said_complete>,
      Row<Unknown,                       Then, Initializing, begin,          may_begin>,
      Row<AnyOf<Updating, Reconciling>,  Then, Updating,     begin,          may_begin>,
      Row<Any,                           Then, Stay,         set_conditions, needs_conditions>>;
  // clang-format on

  static void report(const Data& data, Report& report) {
    for (const Condition& condition : data.conditions) report.condition(condition);
    if (data.hearsay) report.generation(data.hearsay->report.generation);
    if (report.in<Unknown>()) {
      if (data.hearsay) report.note("the capture does not show which release it is applying");
      return report_logged_health(data, report);
    }
    report_counts(data, report);
    report_health(data, report);
    if (data.is_inferred && !data.pass.fates.empty())
      report.note("its payload is inferred from the operators; give the real one with --payload");
  }
};

}  // namespace

constinit const Definition ClusterVersion::definition = define<ClusterVersionMachine>();

}  // namespace recount::release
