#pragma once

// The second pass of a report: the full history of each chosen resource.

#include <deque>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "engine/incident/diff/edits.hpp"
#include "engine/incident/report/time_range.hpp"

namespace recount::incident {

// The changes to one resource's status and spec within a time range.
struct ResourceHistory {
  struct Field {
    core::View view{};
    core::Aspect aspect{};
    std::size_t region = 0;  // set for a state
    std::string name;        // the name of a count or a condition, or the text of a note

    auto operator<=>(const Field&) const = default;
  };
  // The fields that one cause changed at one time. The first step holds the whole status.
  struct Step {
    Stamp stamp;
    Sequence sequence{};
    std::string cause;  // empty for the state at the start of the range
    Citation evidence;
    std::map<Field, core::Value> values;
  };

  std::string machine;
  Origin origin{};
  std::deque<Step> steps;
  bool is_truncated = false;  // earlier steps were merged into the first step
  std::optional<Stamp> removed;
  std::vector<Edit> edits;  // the edits of the spec
};

// Each history keeps about `max_changes` of its latest changes. Older changes are merged into its
// first step.
[[nodiscard]] std::map<Incarnation, ResourceHistory> histories_of(
    const journal::Journal& journal, const Rules& rules, const KindCatalog& kinds,
    const std::set<Incarnation>& resources, const TimeRange& range, std::size_t max_changes);

}  // namespace recount::incident
