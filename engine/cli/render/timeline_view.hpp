#pragma once

#include <string>

#include "engine/cli/render/table.hpp"
#include "engine/incident/timeline/clues.hpp"
#include "engine/incident/timeline/timeline.hpp"

namespace recount::cli {

// Prints a timeline as a table, leaving out what a row would repeat from the one above.
class TimelineView {
 public:
  // `with_records` adds a row for each record itself.
  TimelineView(const Console& console, bool with_resource, bool with_namespace, bool with_records);

  // They go first, in a table of their own.
  void print_clues(const std::vector<incident::Clue>& clues);
  void add(const incident::TimelineEntry& entry);
  void flush() { table_.flush(); }
  // Explains the marks that were used, or that there was nothing to show.
  void finish();

 private:
  void add_row(const incident::TimelineEntry& entry, Stamp stamp, const std::string& resource,
               std::vector<Cell> other_cells);
  [[nodiscard]] std::string format_row_time(Stamp stamp);
  [[nodiscard]] std::string resource_label(const Name& name) const;

  const Console* console_;
  bool with_resource_;
  bool with_namespace_;
  bool with_records_;
  Table table_;
  std::string date_;
  std::string last_position_;  // the record and the time
  std::string last_resource_;
  bool has_estimates_ = false;
};

}  // namespace recount::cli
