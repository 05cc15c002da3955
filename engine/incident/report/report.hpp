#pragma once

// An incident as a whole: its causes, its false reports, and the history of what took part.

#include <optional>
#include <span>
#include <vector>

#include "engine/incident/audit/audit.hpp"
#include "engine/incident/query/caveats.hpp"
#include "engine/incident/query/detail.hpp"
#include "engine/incident/report/resource_history.hpp"
#include "engine/incident/timeline/clues.hpp"
#include "engine/incident/why/why.hpp"

namespace recount::incident {

struct ReportQuestion {
  TimeRange range;
  std::optional<Moment> at;  // to explain first; the default is the end, unless all is well by then
  AuditQuestion audit;
  std::size_t max_resources = 5000;
  std::size_t max_changes = 400'000;
};

struct Explainers {
  std::span<const Diagnoser> diagnosers;
  std::span<const Auditor> auditors;
  std::span<const Detailer> detailers;
};

struct ReportAnswer {
  struct Row {
    ResourceId identity;
    std::optional<std::size_t> parent;  // an earlier row
    std::string tier;                   // the heading that it goes under there
    std::size_t children_left_out = 0;
    ResourceHistory history;
    std::vector<Clue> clues;
    std::optional<Detail> detail;  // at the first episode
  };

  std::optional<Time> start;
  std::optional<Time> end;
  // The one to open on comes first. Each other has a cause that none before it has, or is the end.
  std::vector<WhyAnswer> episodes;
  AuditAnswer audit;
  std::vector<Row> rows;      // depth first, with those that took part before the others
  std::size_t resources = 0;  // with those that are left out
  CaptureGaps gaps;
};

// Of the selected resources, and all beneath them. Throws UsageError for a selection that is
// ambiguous or unknown.
[[nodiscard]] ReportAnswer report(const journal::Journal& journal, const Rules& rules,
                                  const Selection& selection, const ReportQuestion& question,
                                  const Explainers& explainers);

}  // namespace recount::incident
