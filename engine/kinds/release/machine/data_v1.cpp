#include "engine/kinds/release/machine/data_v1.hpp"

namespace recount::release {

ClusterVersion::Data ClusterVersion::Data::upgrade(const detail::DataV1& old) {
  Data data{.target = old.target,
            .payload = old.payload,
            .pass = old.pass,
            .history = old.history,
            .requested = old.requested,
            .settings = old.settings,
            .loaded = old.loaded,
            .load_failure = old.load_failure,
            .hold = old.hold,
            .controller_error = old.controller_error,
            .operators = old.operators,
            .broken_workloads = old.broken_workloads,
            .run_level_labels = old.run_level_labels,
            .hearsay = old.hearsay,
            .round = old.round,
            .is_inferred = old.is_inferred,
            .needs_writes = old.needs_writes,
            .writing = old.writing,
            .clocks = old.clocks,
            .last_progress = old.last_progress,
            .next_limit = old.next_limit,
            .mode_since = old.mode_since,
            .conditions = old.conditions,
            .next_mode = old.next_mode,
            .needs_pass = old.needs_pass,
            .needs_conditions = old.needs_conditions};
  for (const detail::RefusedWriteV1& refusal : old.refusals) {
    data.refusals.push_back({.task = refusal.task,
                             .error = refusal.error,
                             .since = refusal.since,
                             .detail = refusal.detail,
                             .is_of_this_pass = refusal.is_of_this_pass});
  }
  return data;
}

}  // namespace recount::release
