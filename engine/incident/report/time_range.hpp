#pragma once

// A range of a journal's history, and a walk over all the transitions in it.

#include <functional>
#include <optional>
#include <span>

#include "engine/core/replay/history_reader.hpp"
#include "engine/incident/query/moment.hpp"
#include "engine/incident/specs/kind_catalog.hpp"

namespace recount::incident {

struct TimeRange {
  std::optional<Moment> since;  // empty for the start of the journal
  Moment until;
};

// Calls `visit` first with the state at the start of the range, as transitions from nothing. Then
// calls it with each record and that record's transitions. If the range ends at a time, a last call
// gives the transitions of the timers that are due after the last record. The record is null in the
// first call and in that last call. The transitions include those of the observed health.
void walk_range(
    core::HistoryReader& reader, const TimeRange& range, const KindCatalog& kinds,
    const std::function<void(const core::Record*, std::span<const core::Transition>)>& visit);

}  // namespace recount::incident
