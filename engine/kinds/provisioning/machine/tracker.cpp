#include "engine/kinds/provisioning/machine/tracker.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "engine/kinds/provisioning/machine/policies.hpp"

namespace recount::provisioning {
namespace {

using namespace std::chrono_literals;
using enum Stage;

std::string_view condition_type(Stage stage, Edition edition) {
  if (edition == Edition::of_2024 && stage == validation) return "ClusterRequestValidated";
  if (edition == Edition::of_2024 && stage == hardware_rendering) return "HardwareTemplateRendered";
  return name_of(stage);
}

// Maps the reason of a hardware object's condition to the reason that the request reports.
std::string_view map_hardware_reason(std::string_view reason) {
  for (const std::string_view same : {"Completed", "InProgress", "Failed", "TimedOut"}) {
    if (reason == same) return same;
  }
  if (reason == "InvalidUserInput" || reason == "Unprovisioned" || reason == "NotInitialized")
    return "Failed";
  if (reason == "ConfigurationUpdateRequested") return "InProgress";
  return reason == "ConfigurationApplied" ? "Completed" : "Unknown";
}

bool is_failure(std::string_view reason) { return reason == "Failed" || reason == "TimedOut"; }

// Returns whether the reported status says that nodes are being added or removed. The
// ClusterInstance's conditions do not show that.
bool is_scaling(const Request::Data& data) {
  const Condition* installed = data.seen ? data.seen->reported.find(installation) : nullptr;
  return installed != nullptr && installed->status != Truth::yes &&
         (installed->message.starts_with("Scale-out:") ||
          installed->message.starts_with("Scale-in:"));
}

const std::optional<Duration>& configured_limit(const Request::Spec& spec, Stage stage) {
  return stage == installation ? spec.installation_limit : spec.configuration_limit;
}

}  // namespace

std::optional<Time> deadline_of(const Request::Data& data, Stage stage) {
  const std::optional<Time> start =
      stage == installation ? data.standing.installing_since : data.standing.non_compliant_since;
  if (!start || data.edition != Edition::of_2026) return std::nullopt;
  const Duration limit =
      configured_limit(data.spec, stage).value_or(stage == installation ? 90min : 30min);
  // The limit must be exceeded, not just reached, and times in a status are in whole seconds.
  return later_by(later_by(*start, limit), 1s);
}

bool Tracker::has_timed_out(Stage stage) const {
  // Trust a reported timeout. The controller knew the exact limit and time, which a capture may not
  // show.
  if (data_->seen && data_->seen->reported.reason(stage) == "TimedOut") return true;
  const std::optional<Time> deadline = deadline_of(*data_, stage);
  return deadline && now_ >= deadline;
}

void Tracker::set(Stage stage, Truth status, std::string_view reason, std::string_view message) {
  copy_condition(
      stage, {.status = status, .reason = std::string(reason), .message = std::string(message)});
}

// The transition time moves only when the status changes. In a capture, the source's own time is
// preferred, because it is more exact than the time of the observation.
void Tracker::copy_condition(Stage stage, const Condition& source) {
  const Condition* old = standing_->find(stage);
  std::optional<Time> since = undated_ ? std::nullopt : now_;
  if (data_->seen && source.last_transition) since = source.last_transition;
  if (old != nullptr && old->status == source.status) since = old->last_transition;
  standing_->conditions[stage] = {.type = std::string(condition_type(stage, data_->edition)),
                                  .status = source.status,
                                  .reason = source.reason,
                                  .message = source.message,
                                  .last_transition = since};
  data_->taken_from_report.erase(stage);
}

void Tracker::set_phase(Phase phase, std::string_view details) {
  if (!uses_2026_rules()) return;
  standing_->phase = phase;
  standing_->details = details;
}

void Tracker::set_phase_from(Stage stage) {
  const Condition* condition = standing_->find(stage);
  if (condition == nullptr || condition->status == Truth::yes) return;
  set_phase(is_failure(condition->reason) ? Phase::failed : Phase::progressing, condition->message);
}

bool Tracker::take_from_report(Stage stage) {
  if (!data_->seen) return false;
  if (const Condition* reported = data_->seen->reported.find(stage)) {
    copy_condition(stage, *reported);
    data_->taken_from_report.insert(stage);
  }
  return true;
}

void Tracker::copy_hardware(Stage stage, const Condition& source) {
  copy_condition(stage, source);
  if (!uses_2026_rules()) return;
  standing_->conditions[stage].reason = map_hardware_reason(source.reason);
  if (is_failure(source.reason)) return set_phase(Phase::failed, source.message);
  if (source.status == Truth::no) set_phase(Phase::progressing, source.message);
}

// A child that was ordered but does not exist yet is treated as having no conditions. A child that
// is gone leaves the request's conditions unchanged.
void Tracker::follow_hardware() {
  const auto& child = data_->hardware;
  if (!child.was_seen() && take_from_report(hardware)) return set_phase_from(hardware);
  if (child.was_seen() ? !child.now : !data_->has_hardware) return;
  const std::vector<Condition> conditions = child.now.value_or(Hardware::Summary()).conditions;
  if (const Condition* provisioned = find_condition(conditions, "Provisioned"))
    return copy_hardware(hardware, *provisioned);
  constexpr std::string_view message = "The hardware has not been reported on";
  if (uses_2026_rules()) {
    set(hardware, Truth::no, "InProgress", message);
    set_phase_from(hardware);
  } else if (!conditions.empty()) {
    set(hardware, Truth::unknown, "Unknown", message);
  }
}

bool Tracker::follow_hardware_config() {
  const auto& child = data_->hardware;
  if (!child.was_seen() && take_from_report(hardware_config)) {
    set_phase_from(hardware_config);
    return standing_->find(hardware_config) == nullptr || standing_->is_true(hardware_config);
  }
  const Condition* configured =
      child.now ? find_condition(child.now->conditions, "Configured") : nullptr;
  if (configured == nullptr || !uses_2026_rules()) return true;
  if (child.now->transaction != 0 && child.now->transaction != child.now->observed_transaction)
    return false;
  copy_hardware(hardware_config, *configured);
  return configured->status == Truth::yes;
}

void Tracker::mirror_instance() {
  const ClusterInstance::Summary instance =
      data_->instance.now.value_or(ClusterInstance::Summary());
  const Truth unreported = uses_2026_rules() ? Truth::no : Truth::unknown;
  const std::string_view unreported_reason = uses_2026_rules() ? "InProgress" : "Unknown";
  if (instance.conditions.empty()) {
    set(processing, unreported, unreported_reason, "The ClusterInstance has not been processed");
    set_phase_from(processing);
  } else if (const Condition* unprocessed = instance.unprocessed()) {
    copy_condition(processing, *unprocessed);
    set_phase(Phase::failed, unprocessed->message);
  } else {
    set(processing, Truth::yes, "Completed", "The ClusterInstance was processed");
  }
  if (is_scaling(*data_)) {
    take_from_report(installation);
  } else if (const Condition* provisioned = find_condition(instance.conditions, "Provisioned")) {
    copy_condition(installation, *provisioned);
  } else if (standing_->is_true(processing)) {
    set(installation, unreported, unreported_reason, "The installation has not been reported on");
  }
}

void Tracker::check_installation_limit() {
  const Condition* installed = standing_->find(installation);
  if (installed == nullptr || !uses_2026_rules()) return;
  if (!standing_->installing_since)
    standing_->installing_since = installed->last_transition ? installed->last_transition : now_;
  if (installed->status == Truth::yes) return;
  if (installed->reason == "Failed") return set_phase(Phase::failed, installed->message);
  // The capture lacks the ClusterInstance, so the reported condition may be stale. Do not derive a
  // timeout from it.
  if (data_->taken_from_report.contains(installation)) return set_phase_from(installation);
  if (!has_timed_out(installation)) return set_phase(Phase::progressing, installed->message);
  set(installation, Truth::no, "TimedOut", "The installation timed out");
  set_phase_from(installation);
}

void Tracker::follow_installation() {
  const auto& child = data_->instance;
  if (!child.was_seen() && take_from_report(processing)) {
    set_phase_from(processing);
    take_from_report(installation);
  } else if (child.was_seen() ? child.now.has_value() : data_->has_cluster) {
    mirror_instance();
  }
  check_installation_limit();
}

void Tracker::follow_cluster() {
  follow_installation();
  if (!uses_2026_rules() && standing_->is_true(installation) && data_->cluster.now)
    standing_->is_ztp_done = data_->cluster.now->is_ztp_done;
  const bool has_ended = uses_2026_rules() && !standing_->is_true(installation) &&
                         is_failure(standing_->reason(installation));
  if (standing_->find(installation) != nullptr && !has_ended) follow_policies();
}

bool Tracker::is_cluster_ready() const {
  if (data_->cluster.was_seen() || !data_->seen)
    return data_->cluster.now && data_->cluster.now->is_ready();
  // The capture lacks the ManagedCluster. If the reported status is up to date and still waits for
  // policies, its reason shows whether the cluster is ready. Otherwise assume that an installed
  // cluster is ready.
  const Standing& reported = data_->seen->reported;
  const bool is_installed = standing_->is_true(installation);
  if (reported.is_true(installation) != is_installed || reported.find(configuration) == nullptr ||
      reported.is_true(configuration))
    return is_installed;
  return reported.reason(configuration) != "ClusterNotReady";
}

// Starts the configuration limit immediately if it is not running. The upstream controller starts
// it only at its next poll, but a timer needs its deadline now.
void Tracker::await_policies(const std::string& message) {
  const std::string before(standing_->reason(configuration));
  std::optional<Time>& since = standing_->non_compliant_since;
  if (!since || before == "Completed" || before == "OutOfDate") since = now_;
  const bool is_timed_out = before == "TimedOut" || has_timed_out(configuration);
  set(configuration, Truth::no, is_timed_out ? "TimedOut" : "InProgress", message);
  if (standing_->find(upgrade) == nullptr || standing_->is_true(upgrade))
    set_phase_from(configuration);
}

void Tracker::evaluate_policies() {
  const PolicyStats stats = summarize_policies(*data_);
  const std::string message = stats.message();
  if (!uses_2026_rules()) {
    if (stats.all_comply()) return set(configuration, Truth::yes, "Completed", message);
    return set(configuration, Truth::no, stats.is_enforcing ? "InProgress" : "OutOfDate", message);
  }
  const bool is_installed = standing_->is_true(installation);
  standing_->is_ztp_done = standing_->is_ztp_done == true || (is_installed && stats.all_comply());
  if (stats.missing.empty() && stats.all_comply()) {
    set(configuration, Truth::yes, stats.count == 0 ? "Missing" : "Completed", message);
  } else if (!is_cluster_ready()) {
    set(configuration, Truth::no, "ClusterNotReady", "The cluster is not ready");
    const bool is_upgrading = standing_->find(upgrade) != nullptr && !standing_->is_true(upgrade);
    if (is_installed && !stats.all_inform && !is_upgrading) set_phase_from(configuration);
    return;
  } else if (!stats.missing.empty() && stats.all_expected_inform) {
    set(configuration, Truth::yes, "Missing", message);
  } else if (stats.missing.empty() && stats.all_inform) {
    set(configuration, Truth::no, "OutOfDate", message);
  } else {
    return await_policies(message);
  }
  standing_->non_compliant_since.reset();
}

void Tracker::follow_policies() {
  if (are_policies_known(*data_)) return evaluate_policies();
  take_from_report(configuration);
  standing_->is_ztp_done = data_->seen->reported.is_ztp_done;
  const std::string_view reason = standing_->reason(configuration);
  if (reason == "InProgress" || reason == "TimedOut" ||
      (reason == "ClusterNotReady" && standing_->is_true(installation)))
    set_phase_from(configuration);
}

}  // namespace recount::provisioning
