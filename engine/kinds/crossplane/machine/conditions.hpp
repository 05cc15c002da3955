#pragma once

// Crossplane's vocabulary of conditions, as the three machines use it.

#include <string>
#include <vector>

#include <recount/kinds/crossplane.hpp>
#include <recount/report.hpp>

namespace recount::crossplane {

inline constexpr const char* creation_unknown = "cannot determine creation result";
inline constexpr const char* not_in_capture = "NotInCapture";

// Whether a `Reconciled` event of any of the three kinds failed in this stage.
[[nodiscard]] bool failed_at(const auto& pass, Stage stage) {
  return pass.failure && pass.failure->stage == stage;
}

// How a pass leaves Synced.
struct Sync {
  enum class Ending : std::uint8_t { as_it_was, success, error, paused };

  Ending ending{};
  std::string message;
};

// Nothing, for a conflict that ends the pass in silence.
[[nodiscard]] Sync sync_after(const Failure& failure);
[[nodiscard]] bool ends_in_silence(const std::optional<Failure>& failure);
[[nodiscard]] Sync::Ending ending_of(const detail::ConditionSet& conditions);

// A generation of 0 is none.
void set_synced(Common& common, const Sync& sync, Generation generation);
void set_ready(Common& common, Truth status, std::string reason, Generation generation,
               std::string message = {});

// "a", "a, b", "a, b, and c", or "a, b, c, and 2 more".
[[nodiscard]] std::string listed(std::vector<std::string> names);

// Takes the object's own facts, and these of its conditions as it reports them.
void take_appearance(Common& common, const detail::ObservedFields& appearance,
                     bool (*is_fact)(const Condition&));
[[nodiscard]] bool was_released(const Common& common);

[[nodiscard]] Standing standing_of(const Common& common);
void report_common(const Common& common, bool paused, Report& report);

}  // namespace recount::crossplane
