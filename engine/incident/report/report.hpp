#pragma once

// The `report` question, which gathers everything that the incident page shows: the causes, the
// wrong statuses, and the history of the resources involved.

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
  // The moment to explain first. The default is the end of the range, or an earlier failure if
  // nothing is wrong at the end.
  std::optional<Moment> at;
  AuditQuestion audit;
  std::size_t max_resources = 5000;
  std::size_t max_changes = 400'000;
};

// The functions that the families provide to explain their resources.
struct Explainers {
  std::span<const Diagnoser> diagnosers;
  std::span<const Auditor> auditors;
  std::span<const Detailer> detailers;
};

struct ReportAnswer {
  struct Row {
    ResourceId identity;
    std::optional<std::size_t> parent;  // the index of an earlier row
    std::string tier;  // the heading that the row is grouped under, below its parent
    std::size_t children_left_out = 0;
    ResourceHistory history;
    std::vector<Clue> clues;
    std::optional<Detail> detail;  // as of the first episode
  };

  std::optional<Time> start;
  std::optional<Time> end;
  // The answers of `why` at several moments. The page opens on the first one. Each of the others
  // either has a cause that no earlier answer has, or is for the end of the range.
  std::vector<WhyAnswer> episodes;
  AuditAnswer audit;
  // In depth-first order. Among siblings, the resources involved in the incident come first.
  std::vector<Row> rows;
  std::size_t resources = 0;  // including the resources that have no row
  CaptureGaps gaps;
};

// Covers the selected resources and all their descendants. Throws UsageError if the selection is
// ambiguous or unknown.
[[nodiscard]] ReportAnswer report(const journal::Journal& journal, const Rules& rules,
                                  const Selection& selection, const ReportQuestion& question,
                                  const Explainers& explainers);

}  // namespace recount::incident
