#include "engine/kinds/crossplane/machine/conditions.hpp"

#include <algorithm>

#include <fmt/format.h>

namespace recount::crossplane {
namespace {

using Ending = Sync::Ending;

bool yields_to_conflict(Stage stage) {
  constexpr std::array ordinary{
      Stage::create,          Stage::late_initialize,    Stage::update,
      Stage::remove,          Stage::select_composition, Stage::validate_pipeline,
      Stage::start_watches,   Stage::read_composite,     Stage::delete_composite,
      Stage::propagate_secret};
  return std::ranges::find(ordinary, stage) == ordinary.end();
}

std::string message_for(const Failure& failure) {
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
  if (ending_of(common.conditions) == Ending::error)
    return report.health(Health::failed, synced->reason, synced->message);
  if (common.seems_ready) return report.health(Health::current);
  if (ready != nullptr && ready->reason == not_in_capture && common.seen) {
    ready = find_condition(common.seen->reported, "Ready");
  }
  if (ready == nullptr || ready->status == Truth::yes) return report.health(Health::in_progress);
  report.health(Health::in_progress, ready->reason, ready->message);
}

}  // namespace

bool ends_in_silence(const std::optional<Failure>& failure) {
  return failure && failure->conflict && yields_to_conflict(failure->stage);
}

Sync sync_after(const Failure& failure) {
  return ends_in_silence(failure) ? Sync() : Sync{Ending::error, message_for(failure)};
}

Ending ending_of(const detail::ConditionSet& conditions) {
  const Condition* synced = conditions.find("Synced");
  if (synced == nullptr || synced->status == Truth::unknown) return Ending::as_it_was;
  if (synced->status == Truth::yes) return Ending::success;
  return synced->reason == "ReconcilePaused" ? Ending::paused : Ending::error;
}

void set_synced(Common& common, const Sync& sync, Generation generation) {
  const char* failure = sync.ending == Ending::paused ? "ReconcilePaused" : "ReconcileError";
  const bool success = sync.ending == Ending::success;
  common.conditions.set(
      {"Synced", truth(success), success ? "ReconcileSuccess" : failure, sync.message, generation});
}

void set_ready(Common& common, Truth status, std::string reason, Generation generation,
               std::string message) {
  common.conditions.set({"Ready", status, std::move(reason), std::move(message), generation});
  common.seems_ready = status == Truth::yes;
}

std::string listed(std::vector<std::string> names) {
  constexpr std::size_t shown = 3;
  std::ranges::sort(names);
  if (names.size() > shown) {
    names[shown] = fmt::format("{} more", names.size() - shown);
    names.resize(shown + 1);
  }
  if (names.size() >= shown) names.back().insert(0, "and ");
  return fmt::format("{}", fmt::join(names, ", "));
}

void take_appearance(Common& common, const detail::ObservedFields& appearance,
                     bool (*is_fact)(const Condition&)) {
  common.seen = appearance;
  common.deleting = common.deleting || appearance.deleting;
  common.conditions = {};
  for (const Condition& condition : appearance.reported) {
    if (is_fact(condition)) common.conditions.set(condition);
  }
  common.seems_ready = common.conditions.is_true("Ready");
}

bool was_released(const Common& common) {
  return common.seen && common.seen->deleting && !common.seen->has_finalizer;
}

Standing standing_of(const Common& common) {
  const Condition* ready = common.conditions.find("Ready");
  const bool unknown = ready != nullptr && ready->reason == not_in_capture;
  return {.ready = unknown ? Truth::unknown : truth(common.conditions.is_true("Ready")),
          .seems_ready = common.seems_ready,
          .role = common.seen ? common.seen->role : ""};
}

void report_common(const Common& common, bool paused, Report& report) {
  for (const Condition& condition : common.conditions.all()) report.condition(condition);
  report_health(common, report);
  if (common.seen) report.generation(common.seen->generation);
  if (paused || (common.seen && common.seen->paused)) report.note("it is paused");
  if (standing_of(common).ready == Truth::unknown) {
    report.note(
        "the capture cannot show whether all that is beneath it is ready, so the state and health "
        "come from reports");
  }
}

}  // namespace recount::crossplane
