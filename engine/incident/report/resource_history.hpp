#pragma once

// All that happened to some resources.

#include <deque>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "engine/incident/diff/edits.hpp"
#include "engine/incident/report/time_range.hpp"

namespace recount::incident {

struct ResourceHistory {
  struct Field {
    core::View view{};
    core::Aspect aspect{};
    std::size_t region = 0;  // of a state
    std::string name;        // of a count or a condition, or the text of a note

    auto operator<=>(const Field&) const = default;
  };
  // What one cause changed at one time. The first gives the whole status.
  struct Step {
    Stamp stamp;
    Sequence sequence{};
    std::string cause;  // empty for what was already so when the stretch began
    Citation evidence;
    std::map<Field, core::Value> values;
  };

  std::string machine;
  Origin origin{};
  std::deque<Step> steps;
  bool is_truncated = false;  // the first step stands for earlier ones too
  std::optional<Stamp> removed;
  std::vector<Edit> edits;  // of its spec
};

// Each keeps its latest changes, up to about `max_changes`.
[[nodiscard]] std::map<Incarnation, ResourceHistory> histories_of(
    const journal::Journal& journal, const Rules& rules, const std::set<Incarnation>& resources,
    const TimeRange& range, std::size_t max_changes);

}  // namespace recount::incident
