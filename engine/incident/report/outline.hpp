#pragma once

// A first, light pass over a stretch of a journal: who lived in it, and when they were unwell.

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
    Incarnation parent{};  // the last that it had, if that is in the outline
    std::size_t depth = 0;
    std::size_t changes = 0;
    Health health = Health::unknown;  // the last that it had
    bool has_failed = false;
  };
  // A time for which a resource was neither well nor unknown, and that is over.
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

// Of the selected resources, and all beneath them.
[[nodiscard]] Outline outline_of(const journal::Journal& journal, const Rules& rules,
                                 const Selection& selection, const TimeRange& range);

}  // namespace recount::incident
