#pragma once

// Sets and reports Crossplane's Ready and Synced conditions, for all three machines.

#include <string>
#include <vector>

#include <recount/kinds/crossplane.hpp>
#include <recount/report.hpp>

namespace recount::crossplane {

inline constexpr const char* creation_unknown_message = "cannot determine creation result";
inline constexpr const char* not_in_capture_reason = "NotInCapture";
// The note on a status with that reason.
inline constexpr std::string_view not_in_capture_note =
    "the capture cannot show whether all that is beneath it is ready, so the state and health come "
    "from reports";
// The message for that reason, which lists the children whose readiness is unknown.
[[nodiscard]] std::string not_in_capture_message(std::vector<std::string> names);

// Whether a `Reconciled` event of any of the three kinds failed in this stage.
[[nodiscard]] bool failed_at(const auto& pass, Stage stage) {
  return pass.failure && pass.failure->stage == stage;
}

// The Synced condition that results from a pass. `unset` means that the pass does not write the
// condition.
struct SyncResult {
  enum class Type : std::uint8_t { unset, success, error, paused };

  Type type{};
  std::string message;
};

// Returns an error result, or an unset result if the failure is an ignored conflict.
[[nodiscard]] SyncResult sync_result_for_failure(const Failure& failure);
// Whether the failure is a conflict after which Crossplane retries without writing a status.
[[nodiscard]] bool is_ignored_conflict(const std::optional<Failure>& failure);
// Classifies the stored Synced condition. Returns `unset` if the condition is missing or Unknown.
[[nodiscard]] SyncResult::Type current_sync_type(const detail::ConditionSet& conditions);

// A `generation` of 0 means that the condition has no observedGeneration.
void set_synced(Common& common, const SyncResult& sync, Generation generation);
void set_ready(Common& common, Truth status, std::string reason, Generation generation,
               std::string message = {});

// Sorts the names and formats them as Crossplane does:
// "a", "a, b", "a, b, and c", or "a, b, c, and 2 more".
[[nodiscard]] std::string format_name_list(std::vector<std::string> names);

// Stores an observation from a capture. The stored conditions are replaced by the reported
// conditions for which `should_copy` returns true.
void apply_observed_fields(Common& common, const detail::ObservedFields& observed,
                           bool (*should_copy)(const Condition&));
// Whether a captured object is being deleted and its controller has removed its finalizer.
[[nodiscard]] bool was_released(const Common& common);

[[nodiscard]] Standing make_summary(const Common& common);
void report_common(const Common& common, bool paused, Report& report);

}  // namespace recount::crossplane
