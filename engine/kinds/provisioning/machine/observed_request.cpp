#include "engine/kinds/provisioning/machine/observed_request.hpp"

#include <algorithm>
#include <utility>

#include "engine/kinds/provisioning/machine/pass.hpp"

namespace recount::provisioning {
namespace {

using Data = Request::Data;

bool is_known_only_from_report(Stage stage) {
  return is_preparation_stage(stage) || stage == Stage::node_config || stage == Stage::upgrade;
}

// Returns whether the controller has yet to process the current spec.
bool is_report_stale(const Request::Observed& observed) {
  return observed.observed_generation && observed.observed_generation < observed.generation;
}

}  // namespace

void apply_observation(Data& data, const Request::Observed& observed, const Context& context) {
  Standing& standing = data.standing;
  const Standing& reported = observed.reported;
  if (!data.seen && context.origin() == Origin::found) {
    standing = reported;
    data.is_undated = true;
  }
  if (!data.seen || data.seen->generation != observed.generation) {
    if (data.seen || is_report_stale(observed) || standing.phase == Phase::none)
      Tracker(data, {}).set_phase(Phase::pending, "");
  }
  if (data.edition != Edition::of_2026) standing.phase = Phase::none;
  for (const auto& [stage, condition] : reported.conditions) {
    if (is_known_only_from_report(stage)) standing.conditions[stage] = condition;
  }
  // Prefer the reported start of the installation, because scaling the cluster restarts that clock.
  if (reported.installing_since) standing.installing_since = reported.installing_since;
  // The time of a policy change in a watch stream is an estimate that can only be too early, so use
  // the later time.
  if (standing.non_compliant_since)
    standing.non_compliant_since =
        std::max(standing.non_compliant_since, reported.non_compliant_since);
  data.seen = observed;
  data.spec = observed.spec;
  data.deleting |= observed.deleting;
  data.has_news = true;
}

void evaluate(Data& data, const Context& context) {
  Tracker tracker(data, context.stamp().known(), std::exchange(data.is_undated, false));
  data.has_news = false;
  Standing& standing = data.standing;
  data.has_hardware |= data.hardware.was_seen() || standing.find(Stage::hardware) != nullptr ||
                       data.seen->reported.find(Stage::hardware) != nullptr;
  data.has_cluster |= data.instance.was_seen() || !data.seen->cluster.empty() ||
                      data.seen->reported.find(Stage::processing) != nullptr;

  // The status does not say whether the input caused an error, so every error counts as invalid
  // input.
  const Condition* error = standing.input_error();
  data.is_accepted = error == nullptr && !is_report_stale(*data.seen);
  if (error != nullptr && !is_report_stale(*data.seen))
    tracker.set_phase(Phase::failed, error->message);
  finish_pass(data, tracker);

  // Only the controller knows about an upgrade, or about a child that the capture lacks. If the
  // request waits for either, use the reported phase.
  const Condition* awaited = standing.awaited();
  const auto stage = awaited != nullptr ? from_name<Stage>(awaited->type) : std::nullopt;
  const bool is_from_report =
      stage && (stage == Stage::upgrade || data.taken_from_report.contains(*stage));
  if (is_from_report && data.seen->reported.phase != Phase::none && !is_report_stale(*data.seen))
    tracker.set_phase(data.seen->reported.phase, data.seen->reported.details);
}

}  // namespace recount::provisioning
