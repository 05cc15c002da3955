#include "engine/kinds/release/machine/reported_state.hpp"

#include <algorithm>
#include <array>

#include "engine/kinds/release/machine/checks.hpp"
#include "engine/kinds/release/machine/conditions.hpp"
#include "engine/kinds/release/machine/gate.hpp"
#include "engine/kinds/release/machine/history.hpp"
#include "engine/kinds/release/machine/operator_names.hpp"
#include "engine/kinds/release/machine/pass.hpp"

namespace recount::release {
namespace {

using detail::ReportedState;
using detail::VersionObserved;

ReportedState& ensure_reported_state(Data& data) {
  return data.hearsay ? *data.hearsay : data.hearsay.emplace(ReportedState{});
}

// An empty image matches any image, because a log gives only the version.
bool is_same_release(const Update& one, const Update& other) {
  return one.version == other.version &&
         (one.image == other.image || one.image.empty() || other.image.empty());
}

// Returns the reported history, with the desired release as the newest entry even if the history
// does not list it yet. The result is empty until the cluster reports a release.
History history_with_desired(const VersionObserved& observed) {
  History history = observed.history;
  const Update desired{.version = observed.desired.version, .image = observed.desired.image};
  if (!desired.version.empty() && (history.empty() || !is_same_release(history.front(), desired)))
    push_history_entry(history, desired);
  return history;
}

// Makes the newest history entry the target, and selects the mode that the history implies.
void target_newest_entry(Data& data) {
  const Update& head = data.history.front();
  if (head.version != data.target.version && !data.target.version.empty()) {
    data.clocks.clear();
    data.refusals.clear();
    data.pass = {};
  }
  data.target = {.version = head.version, .image = head.image};
  data.mode_since = head.is_completed ? head.ended : head.started;
  data.last_progress = head.started;
  data.next_mode = mode_from_history(data.history);
  ensure_reported_state(data).claimed.reset();
  ensure_reported_state(data).deleted_gates.clear();
}

// The reported status reveals a wait clock only by saying that its grace period has run out. That
// gives the latest time at which the clock can have started.
void infer_wait_clocks(Data& data, const VersionObserved& observed) {
  const Condition* failing = find_condition(observed.conditions, "Failing");
  const Condition* progressing = find_condition(observed.conditions, "Progressing");
  if (failing == nullptr || progressing == nullptr || !failing->last_transition) return;
  const bool is_slow = failing->reason == "SlowClusterOperator";
  if (!is_slow && progressing->message.find("wait has exceeded") == std::string::npos) return;
  for (const std::string& name : operators_named(progressing->message)) {
    const Duration limit = wait_limit(is_slow ? updating : degraded, name);
    const Time latest = *failing->last_transition - limit - Duration(1);
    detail::WaitClock& clock = data.clocks[name];
    if (clock.started.value_or(Time::max()) > latest)
      clock = {.started = latest, .is_exact = false};
  }
}

// Replaces the derived history with the reported one. An entry that was already derived to be
// Completed stays Completed.
void adopt_history(Data& data, History reported, bool is_first) {
  for (Update& entry : reported) {
    entry.is_completed |= std::ranges::any_of(data.history, [&](const Update& derived) {
      return !is_first && derived.is_completed && derived.started == entry.started &&
             is_same_release(derived, entry);
    });
  }
  // If an update began during the capture, the gates must confirm that it completed.
  if (!is_first) {
    reported.front().is_completed = false;
    reported.front().ended.reset();
    if (reported.front().image != data.target.image && !data.target.image.empty())
      data.clocks.clear();
  }
  data.history = std::move(reported);
  target_newest_entry(data);
}

// Copies the objections whose causes a capture cannot show, such as a pending acknowledgement or a
// payload that failed to load.
void adopt_objections(Data& data, const VersionObserved& observed) {
  const auto objection = [&](std::string_view type, const auto& reasons) {
    const Condition* condition = find_condition(observed.conditions, type);
    return condition != nullptr && condition->status == Truth::no &&
                   std::ranges::find(reasons, condition->reason) != reasons.end()
               ? std::optional(Objection{condition->reason, condition->message})
               : std::nullopt;
  };
  data.hold = objection("Upgradeable", std::array{"AdminAckRequired", "ResourceDeletesInProgress"});
  data.load_failure = objection(
      "ReleaseAccepted",
      std::array{"RetrievePayload", "LoadPayload", "VerifyPayloadVersion", "PreconditionChecks"});
}

void forget_refusals_before(Data& data, std::optional<Time> time) {
  std::erase_if(data.refusals,
                [&](const detail::RefusedWrite& refusal) { return refusal.since < time; });
}

void record_reported_completion(Data& data, std::optional<Time> time) {
  std::optional<Update>& claimed = ensure_reported_state(data).claimed;
  if (!claimed) claimed = {.is_completed = true, .ended = time};
  ensure_reported_state(data).deleted_gates.clear();
  ensure_reported_state(data).logged_error.clear();
  forget_refusals_before(data, time);
}

}  // namespace

void take_report(Data& data, const VersionObserved& observed, const Context& context) {
  ReportedState& reported_state = ensure_reported_state(data);
  const VersionObserved old = std::exchange(reported_state.report, observed);
  const History before = history_with_desired(old);
  const History reported = history_with_desired(observed);
  data.requested = observed.requested;
  data.needs_pass = true;
  adopt_objections(data, observed);
  const bool reconfigured = std::exchange(data.settings, observed.settings) != observed.settings;
  if (reported.empty()) return;

  const Update& head = reported.front();
  if (before.empty()) {
    adopt_history(data, reported, true);
    if (reported.size() > 1 || !has_just_started(reported, context.stamp().known())) {
      reported_state.is_first_sight = true;
      data.conditions = observed.conditions;
    }
  } else if (!is_same_release(before.front(), head) ||
             (before.front().started && before.front().started != head.started)) {
    adopt_history(data, reported, false);
  } else if (data.pass.mode == Mode::reconciling && reconfigured) {
    data.next_mode = Mode::updating;
  }
  infer_wait_clocks(data, observed);
  if (!data.history.front().started) data.history.front().started = head.started;

  const Condition* failing = find_condition(observed.conditions, "Failing");
  if (failing != nullptr && failing->status == Truth::no)
    forget_refusals_before(data, failing->last_transition);
  // The history entry stays Completed while a change of settings is applied, so in that case only
  // Progressing=False shows that the work has finished.
  const Condition* progressing = find_condition(observed.conditions, "Progressing");
  if (!head.is_completed || !is_same_release(head, data.history.front())) return;
  if (!data.history.front().is_completed) {
    record_reported_completion(data, head.ended);
  } else if (progressing != nullptr && progressing->status == Truth::no &&
             data.next_mode.value_or(data.pass.mode) == Mode::updating) {
    record_reported_completion(data, progressing->last_transition);
  }
}

void apply_logged_pass_start(Data& data, const ClusterVersion::PassStarted& started,
                             const Context& context) {
  const std::optional<Time> now = context.stamp().known();
  const bool is_first = data.history.empty();
  ensure_reported_state(data).logs_passes = true;
  if (!started.version.empty() && started.version != data.target.version) {
    const bool is_reconciling = started.mode == Mode::reconciling;
    push_history_entry(data.history, {.version = started.version,
                                      .is_completed = is_reconciling,
                                      .started = is_first ? std::nullopt : now,
                                      .ended = is_reconciling ? now : std::nullopt});
    target_newest_entry(data);
    data.next_mode = started.mode;
    ensure_reported_state(data).is_first_sight = is_first;
  } else if (is_first || started.mode == data.pass.mode) {
    return;
  } else if (started.mode == Mode::reconciling) {
    record_reported_completion(data, now);
  } else if (started.mode == Mode::updating && data.pass.mode == Mode::reconciling) {
    data.next_mode = Mode::updating;
  }
}

void take_logged_end(Data& data, const detail::PassEnded& ended, const Context& context) {
  ensure_reported_state(data).logged_error = ended.error;
  std::erase_if(data.refusals, [&](const detail::RefusedWrite& refusal) {
    return !refusal.is_of_this_pass || ended.error.empty();
  });
  for (detail::RefusedWrite& refusal : data.refusals) refusal.is_of_this_pass = false;
  if (ended.error.empty() && !data.history.empty() && data.pass.mode != Mode::reconciling)
    record_reported_completion(data, context.stamp().known());
  data.needs_pass = true;
}

bool changes_only_image(const Data& data) {
  return data.history.size() > 1 && !data.history[0].is_completed &&
         data.history[0].version == data.history[1].version;
}

void record_unseen_blockers(Data& data, const FeatureGates& features) {
  ReportedState& reported_state = ensure_reported_state(data);
  for (const std::string& name : operators_named(reported_state.report.conditions)) {
    data.pass.is_blind |= data.is_inferred && !reported_state.report.operators.contains(name) &&
                          !reported_state.operators_seen.contains(name);
  }
  // If the log or the namespace gate accounts for refused writes, they decide when a refusal starts
  // and ends. A refusal in the reported status is then not a hidden failure.
  const bool knows_refusals =
      std::ranges::any_of(data.refusals, [](const auto& refusal) { return !refusal.logged; }) ||
      (features.has_namespace_gate && !data.is_inferred);
  const auto is_hidden = [&](const std::string& message) {
    if (message.find("Could not update ") != std::string::npos) return !knows_refusals;
    return operators_named(message).empty() &&
           std::ranges::all_of(data.pass.faults, &Fault::is_of_gate);
  };
  const Condition* failing = find_condition(reported_state.report.conditions, "Failing");
  reported_state.hidden_failure.reset();
  if (failing != nullptr && failing->status == Truth::yes &&
      !failing->reason.starts_with("ClusterOperator") && is_hidden(failing->message)) {
    reported_state.hidden_failure = {failing->reason, failing->message};
  }
}

bool can_verify_completion(const Data& data) {
  if (!data.hearsay) return true;
  // An inferred payload has no gate for an operator that appears later in the capture, so the pass
  // could not wait for it. The writes of a payload without gates may also depend on such an
  // operator.
  const auto appears_later = [&](const auto& shown) {
    return !data.hearsay->operators_seen.contains(shown.first);
  };
  const bool may_lack_gates =
      data.is_inferred || std::ranges::none_of(data.payload.manifests(), &Manifest::is_gate);
  return !data.pass.is_blind && !data.hearsay->logs_passes && !data.hearsay->hidden_failure &&
         !changes_only_image(data) &&
         !(may_lack_gates && std::ranges::any_of(data.hearsay->report.operators, appears_later));
}

bool is_reported_completion_credible(const Data& data, const FeatureGates& features) {
  if (!data.hearsay || !data.hearsay->claimed) return false;
  const std::optional<Time> ended = data.hearsay->claimed->ended;
  const auto contradicts_report = [&](const Fault& fault) {
    if (!fault.blocks) return false;
    if (!fault.is_of_gate())
      return fault.reason == name_of(WriteError::forbidden) && fault.since <= ended;
    const std::optional<std::size_t> position = position_of(data.payload, fault.task);
    if (!position || is_missing_from_capture(data, fault.task.name)) return false;
    const Manifest& gate = data.payload.manifests()[*position];
    return awaits_version(data, gate, data.pass.mode, features) || (ended && fault.since <= ended);
  };
  return std::ranges::none_of(data.pass.faults, contradicts_report) &&
         std::ranges::none_of(data.pass.ahead, contradicts_report);
}

}  // namespace recount::release
