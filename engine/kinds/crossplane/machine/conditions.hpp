#pragma once

// Crossplane's vocabulary of conditions, as the three machines use it.

#include <string>
#include <vector>

#include <recount/kinds/crossplane.hpp>
#include <recount/report.hpp>

namespace recount::crossplane {

inline constexpr const char* creation_unknown_message = "cannot determine creation result";
inline constexpr const char* not_in_capture_reason = "NotInCapture";

// Whether a `Reconciled` event of any of the three kinds failed in this stage.
[[nodiscard]] bool failed_at(const auto& pass, Stage stage) {
  return pass.failure && pass.failure->stage == stage;
}

// How a pass leaves Synced.
struct SyncResult {
  enum class Type : std::uint8_t { unset, success, error, paused };

  Type type{};
  std::string message;
};

// Nothing, for a conflict that ends the pass in silence.
[[nodiscard]] SyncResult sync_result_for(const Failure& failure);
[[nodiscard]] bool is_ignored_conflict(const std::optional<Failure>& failure);
[[nodiscard]] SyncResult::Type current_sync_type(const detail::ConditionSet& conditions);

// A generation of 0 is none.
void set_synced(Common& common, const SyncResult& sync, Generation generation);
void set_ready(Common& common, Truth status, std::string reason, Generation generation,
               std::string message = {});

// "a", "a, b", "a, b, and c", or "a, b, c, and 2 more".
[[nodiscard]] std::string format_name_list(std::vector<std::string> names);

// Takes the object's own facts, and these of its conditions as it reports them.
void apply_observed_fields(Common& common, const detail::ObservedFields& observed,
                           bool (*should_copy)(const Condition&));
[[nodiscard]] bool was_released(const Common& common);

[[nodiscard]] Standing make_summary(const Common& common);
void report_common(const Common& common, bool paused, Report& report);

}  // namespace recount::crossplane
