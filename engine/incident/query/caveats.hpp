#pragma once

// Warnings about what a capture could not show, which the questions attach to their answers.

#include <cstddef>
#include <map>
#include <string>
#include <vector>

#include "engine/core/replay/history_reader.hpp"
#include "engine/incident/query/selection.hpp"

namespace recount::incident {

// Collects every gap that a HistoryReader passes. The reader itself knows only the latest gap of
// each kind.
class CaptureGaps {
 public:
  struct Entry {
    Name kind;
    core::CoverageGap gap;
  };

  CaptureGaps() = default;
  explicit CaptureGaps(const core::HistoryReader& reader) { update(reader); }

  // Call this after each coverage record.
  void update(const core::HistoryReader& reader);

  [[nodiscard]] const std::vector<Entry>& all() const { return entries_; }
  // Returns one warning for each outage. Overlapping gaps of several kinds count as one outage.
  [[nodiscard]] std::vector<std::string> warnings() const;

 private:
  std::vector<Entry> entries_;
  // For each kind, the index of its latest gap in `entries_`.
  std::map<Name, std::size_t> latest_;
};

// Call this for a moment after the end of the journal. Adds a warning if the rules lack the machine
// of a selected resource, because that resource's timers could not be fired.
void warn_of_unfired_timers(const core::HistoryReader& reader, const Selection& selection,
                            std::vector<std::string>& warnings);

// For each resource, counts the descendants that may be out of date. Resources with no such
// descendant are left out.
[[nodiscard]] std::map<Incarnation, std::size_t> count_stale_descendants(
    const core::HistoryReader& reader);

}  // namespace recount::incident
