#pragma once

#include <functional>
#include <optional>
#include <span>

#include "engine/core/replay/history_reader.hpp"
#include "engine/incident/query/moment.hpp"

namespace recount::incident {

struct TimeRange {
  std::optional<Moment> since;  // nothing for the start
  Moment until;
};

// Shows what exists at the start as transitions from nothing, and then each record's transitions,
// and those of the timers after the last. These two have no record.
void walk_range(
    core::HistoryReader& reader, const TimeRange& range,
    const std::function<void(const core::Record*, std::span<const core::Transition>)>& visit);

}  // namespace recount::incident
