#include "engine/incident/audit/stale_reports.hpp"

#include <algorithm>
#include <span>
#include <tuple>
#include <utility>

namespace recount::incident {
namespace {

// Among equals the shortest name leads, which is the most general count, such as "replicas".
Finding joined_finding(std::span<Finding> group) {
  std::ranges::stable_sort(group, {}, [](const Finding& finding) {
    return std::tuple(finding.verdict, finding.since, finding.field.size(), finding.field);
  });
  Finding joined = std::move(group.front());
  for (Finding& other : group.subspan(1)) {
    for (Citation& citation : std::exchange(other.evidence, {})) {
      if (std::ranges::count(joined.evidence, citation) == 0)
        joined.evidence.push_back(std::move(citation));
    }
    joined.also_wrong.push_back(std::move(other));
  }
  return joined;
}

}  // namespace

std::vector<Finding> join_stale_fields(std::vector<Finding> findings) {
  const auto lagging = std::ranges::stable_partition(findings, [](const Finding& finding) {
    return !finding.may_be_stale || finding.verdict == Verdict::note;
  });
  std::ranges::stable_sort(lagging, {}, [](const Finding& finding) {
    return std::tie(finding.name, finding.uid, finding.since);
  });
  std::vector<Finding> joined(std::make_move_iterator(findings.begin()),
                              std::make_move_iterator(lagging.begin()));
  for (auto first = lagging.begin(); first != lagging.end();) {
    auto end = first + 1;
    for (std::optional<Time> until = first->until;
         end != lagging.end() && end->name == first->name && end->uid == first->uid &&
         end->since <= until;
         ++end)
      until = std::max(until, end->until);
    joined.push_back(joined_finding({first, end}));
    first = end;
  }
  return joined;
}

}  // namespace recount::incident
