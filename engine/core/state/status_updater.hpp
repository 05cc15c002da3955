#pragma once

#include <string>
#include <vector>

#include <recount/report.hpp>

#include "engine/core/state/state_store.hpp"

namespace recount::core {

// Brings the status of a resource up to date with its states and data.
class Reporter : private Report {
 public:
  // It appends to `transitions`.
  Reporter(World& world, const Rules& rules, std::vector<Transition>& transitions)
      : Report(rules, world.texts), world_(&world), differ_(transitions) {}

  // Runs the machine's `report` and stamps its conditions. `before` are the states that it had, and
  // none if it is new.
  void restate(Resource& resource, detail::StateSet before, const Cause& cause, const Stamp& stamp);

  // The note shows from the next `restate` on, until the next event.
  void add_caveat(detail::Instance& instance, const std::string& text);

 private:
  friend class recount::Report;

  void diff_states(detail::StateSet before);
  void report_caveats();
  void stamp_draft();
  void settle_condition();
  Cell& find_or_insert(Sort sort, TextId name);
  void take_back(Cell& cell);
  void drop_unreported();
  void point_at_cells(std::ptrdiff_t next);

  World* world_;
  Differ differ_;
  std::vector<Cell> rearranged_;
  // These are about the resource in hand.
  Resource* resource_ = nullptr;
  std::size_t first_transition_ = 0;
  std::int64_t now_ = absent;
  Health readiness_{};
  bool open_is_new_ = false;
};

}  // namespace recount::core
