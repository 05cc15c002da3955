#pragma once

// What an answer must admit about the capture behind it.

#include <cstddef>
#include <map>
#include <string>
#include <vector>

#include "engine/core/replay/history_reader.hpp"
#include "engine/incident/query/selection.hpp"

namespace recount::incident {

// Gathers the gaps that a replay passes; a world knows only the latest of each kind.
class CaptureGaps {
 public:
  struct Entry {
    Name kind;
    core::CoverageGap gap;
  };

  CaptureGaps() = default;
  explicit CaptureGaps(const core::HistoryReader& reader) { update(reader); }

  // To be called after each record of coverage.
  void update(const core::HistoryReader& reader);

  [[nodiscard]] const std::vector<Entry>& all() const { return entries_; }
  // One for each outage, however many kinds it hit.
  [[nodiscard]] std::vector<std::string> warnings() const;

 private:
  std::vector<Entry> entries_;
  std::map<Name, std::size_t> latest_;
};

// For a moment beyond the end, of the selected resources whose machines the rules lack.
void warn_of_unfired_timers(const core::HistoryReader& reader, const Selection& selection,
                            std::vector<std::string>& warnings);

// For each resource with descendants that may be out of date, how many they are.
[[nodiscard]] std::map<Incarnation, std::size_t> count_stale_descendants(
    const core::HistoryReader& reader);

}  // namespace recount::incident
