#pragma once

// The first pass of a report. It cheaply finds which resources existed in a time range and when
// they were unhealthy, so that the report can choose which ones to show in full.

#include <map>
#include <optional>
#include <vector>

#include "engine/incident/query/caveats.hpp"
#include "engine/incident/query/selection.hpp"
#include "engine/incident/report/time_range.hpp"

namespace recount::incident {

struct Outline {
  struct ResourceSummary {
    Name name;
    std::string uid;
    Incarnation parent{};  // the latest parent, if that parent is in the outline
    // The number of levels below the topmost selected ancestor.
    std::size_t depth = 0;
    std::size_t changes = 0;
    Health health = Health::unknown;  // the latest health
    bool has_failed = false;
  };
  // A period in which a resource's health was neither Current nor Unknown. Only periods that have
  // ended are listed.
  struct UnhealthyPeriod {
    Incarnation resource{};
    Time since;
    Time until;
    bool is_failure = false;
  };

  std::optional<Time> start;
  std::map<Incarnation, ResourceSummary> resources;
  std::vector<UnhealthyPeriod> unhealthy_periods;
  CaptureGaps gaps;
};

// Covers the selected resources and all their descendants.
[[nodiscard]] Outline outline_of(const journal::Journal& journal, const Rules& rules,
                                 const Selection& selection, const TimeRange& range);

}  // namespace recount::incident
