#include "engine/kinds/crossplane/machine/conditions.hpp"

#include <algorithm>

#include <fmt/format.h>

namespace recount::crossplane {
namespace {

using SyncType = SyncResult::Type;

bool ignores_conflicts(Stage stage) {
  constexpr std::array stages_that_report_conflicts{
      Stage::create,          Stage::late_initialize,    Stage::update,
      Stage::remove,          Stage::select_composition, Stage::validate_pipeline,
      Stage::start_watches,   Stage::read_composite,     Stage::delete_composite,
      Stage::propagate_secret};
  return std::ranges::find(stages_that_report_conflicts, stage) ==
         stages_that_report_conflicts.end();
}

std::string failure_message(const Failure& failure) {
  switch (failure.stage) {
    case Stage::connect:
    case Stage::observe:
    case Stage::create:
    case Stage::update:
    case Stage::remove: return fmt::format("{} failed: {}", name_of(failure.stage), failure.error);
    case Stage::compose: return "cannot compose resources: " + failure.error;
    default: return fmt::format("cannot {}: {}", name_of(failure.stage), failure.error);
  }
}

void report_health(const Common& common, Report& report) {
  const Condition* synced = common.conditions.find("Synced");
  const Condition* ready = common.conditions.find("Ready");
  if (common.deleting) return report.health(Health::terminating);
  if (current_sync_type(common.conditions) == SyncType::error)
    return report.health(Health::failed, synced->reason, synced->message);
  if (common.seems_ready) return report.health(Health::current);
  if (ready != nullptr && ready->reason == not_in_capture_reason && common.seen) {
    ready = find_condition(common.seen->reported, "Ready");
  }
  if (ready == nullptr || ready->status == Truth::yes) return report.health(Health::in_progress);
  report.health(Health::in_progress, ready->reason, ready->message);
}

}  // namespace

bool is_ignored_conflict(const std::optional<Failure>& failure) {
  return failure && failure->conflict && ignores_conflicts(failure->stage);
}

SyncResult sync_result_for_failure(const Failure& failure) {
  return is_ignored_conflict(failure) ? SyncResult()
                                      : SyncResult{SyncType::error, failure_message(failure)};
}

SyncType current_sync_type(const detail::ConditionSet& conditions) {
  const Condition* synced = conditions.find("Synced");
  if (synced == nullptr || synced->status == Truth::unknown) return SyncType::unset;
  if (synced->status == Truth::yes) return SyncType::success;
  return synced->reason == "ReconcilePaused" ? SyncType::paused : SyncType::error;
}

void set_synced(Common& common, const SyncResult& sync, Generation generation) {
  const char* failure = sync.type == SyncType::paused ? "ReconcilePaused" : "ReconcileError";
  const bool success = sync.type == SyncType::success;
  common.conditions.set(
      {"Synced", truth(success), success ? "ReconcileSuccess" : failure, sync.message, generation});
}

void set_ready(Common& common, Truth status, std::string reason, Generation generation,
               std::string message) {
  common.conditions.set({"Ready", status, std::move(reason), std::move(message), generation});
  common.seems_ready = status == Truth::yes;
}

std::string format_name_list(std::vector<std::string> names) {
  constexpr std::size_t max_shown = 3;
  std::ranges::sort(names);
  if (names.size() > max_shown) {
    names[max_shown] = fmt::format("{} more", names.size() - max_shown);
    names.resize(max_shown + 1);
  }
  if (names.size() >= max_shown) names.back().insert(0, "and ");
  return fmt::format("{}", fmt::join(names, ", "));
}

std::string not_in_capture_message(std::vector<std::string> names) {
  return "The capture cannot show whether these are ready: " + format_name_list(std::move(names));
}

void apply_observed_fields(Common& common, const detail::ObservedFields& observed,
                           bool (*should_copy)(const Condition&)) {
  common.seen = observed;
  common.deleting = common.deleting || observed.deleting;
  common.conditions = {};
  for (const Condition& condition : observed.reported) {
    if (should_copy(condition)) common.conditions.set(condition);
  }
  common.seems_ready = common.conditions.is_true("Ready");
}

bool was_released(const Common& common) {
  return common.seen && common.seen->deleting && !common.seen->has_finalizer;
}

Standing make_summary(const Common& common) {
  const Condition* ready = common.conditions.find("Ready");
  const bool unknown = ready != nullptr && ready->reason == not_in_capture_reason;
  return {.ready = unknown ? Truth::unknown : truth(common.conditions.is_true("Ready")),
          .seems_ready = common.seems_ready,
          .role = common.seen ? common.seen->role : ""};
}

void report_common(const Common& common, bool paused, Report& report) {
  for (const Condition& condition : common.conditions.all()) report.condition(condition);
  report_health(common, report);
  if (common.seen) report.generation(common.seen->generation);
  if (paused || (common.seen && common.seen->paused)) report.note("it is paused");
  if (make_summary(common).ready == Truth::unknown) report.note(not_in_capture_note);
}

}  // namespace recount::crossplane
