#pragma once

// Runs a machine's `report` function, and turns the result into transitions.

#include <string>
#include <vector>

#include <recount/report.hpp>

#include "engine/core/model/status_differ.hpp"
#include "engine/core/state/state_store.hpp"

namespace recount::core {

// Brings a resource's status up to date with its states and data. It is the Report that the machine
// writes to. The status is updated in place, so an unchanged status allocates nothing. The
// Transaction owns one updater and uses it for every resource.
class StatusUpdater : private Report {
 public:
  // The updater appends to `transitions`. All three arguments must outlive it.
  StatusUpdater(StateStore& state_store, const Rules& rules, std::vector<Transition>& transitions)
      : Report(rules, state_store.strings), state_store_(&state_store), differ_(transitions) {}

  // Runs the machine's `report`, stamps the conditions, and appends a transition for each field
  // that changed. `before` is the set of states before the change, which is empty for a new
  // resource.
  void update_status(Resource& resource, detail::StateSet before, const Cause& cause,
                     const Stamp& stamp);

 private:
  friend class recount::Report;

  void diff_states(detail::StateSet before);
  void report_engine_notes();
  void stamp_draft();
  void finish_condition();
  void change_condition();
  [[nodiscard]] std::int64_t now() const;
  StatusEntry& find_or_insert(Category category, StringId name);
  void revert_entry(StatusEntry& entry);
  void drop_unreported();
  void seek_entry(std::ptrdiff_t next);

  StateStore* state_store_;
  StatusDiffer differ_;
  std::vector<StatusEntry> scratch_entries_;
  // The remaining members describe the current call of `update_status`.
  Resource* resource_ = nullptr;
  std::size_t first_transition_ = 0;
  detail::StateSet before_ = 0;
  std::int64_t generation_ = absent;  // of a driven resource
  Health readiness_{};                // the health that the Ready condition implies
  bool condition_is_new_ = false;     // the previous status lacks `open_condition_`
};

}  // namespace recount::core
