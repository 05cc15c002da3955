#pragma once

#include <string>
#include <vector>

#include <recount/report.hpp>

#include "engine/core/model/status_differ.hpp"
#include "engine/core/state/state_store.hpp"

namespace recount::core {

// Brings the status of a resource up to date with its states and data.
class StatusUpdater : private Report {
 public:
  // It appends to `transitions`.
  StatusUpdater(StateStore& state_store, const Rules& rules, std::vector<Transition>& transitions)
      : Report(rules, state_store.strings), state_store_(&state_store), differ_(transitions) {}

  // Runs the machine's `report` and stamps its conditions. `before` are the states that it had, and
  // none if it is new.
  void update_status(Resource& resource, detail::StateSet before, const Cause& cause,
                     const Stamp& stamp);

  // The note shows from the next `update_status` on, until the next event.
  void add_engine_note(detail::Instance& instance, const std::string& text);

 private:
  friend class recount::Report;

  void diff_states(detail::StateSet before);
  void report_engine_notes();
  void stamp_draft();
  void finish_condition();
  StatusEntry& find_or_insert(Category category, StringId name);
  void revert_entry(StatusEntry& entry);
  void drop_unreported();
  void seek_entry(std::ptrdiff_t next);

  StateStore* state_store_;
  StatusDiffer differ_;
  std::vector<StatusEntry> scratch_entries_;
  // These are about the resource in hand.
  Resource* resource_ = nullptr;
  std::size_t first_transition_ = 0;
  std::int64_t now_ = absent;
  Health readiness_{};
  bool condition_is_new_ = false;
};

}  // namespace recount::core
