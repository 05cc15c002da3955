#pragma once

// Prints the answer of `recount timeline` as text.

#include <array>
#include <optional>
#include <string>

#include "engine/cli/render/table.hpp"
#include "engine/incident/timeline/clues.hpp"
#include "engine/incident/timeline/spec_changes.hpp"
#include "engine/incident/timeline/timeline.hpp"

namespace recount::cli {

// Prints a timeline as a table. A cell that would repeat the cell above is left blank. The console
// must outlive the view.
class TimelineView {
 public:
  // `with_resource` adds the RESOURCE column, and `with_namespace` includes the namespace in it.
  // `with_records` adds a row for each record, above the record's transitions.
  TimelineView(const Console& console, bool with_resource, bool with_namespace, bool with_records);

  // Prints the clues as separate tables. Call this before `add`.
  void print_clues(const std::vector<incident::Clue>& clues);
  // `writer` made the change of spec that the record shows, and is empty if there is none.
  void add(const incident::TimelineEntry& entry, const std::string& writer);
  // Call this before adding the entry of the same record.
  void add(const incident::SpecChange& change);
  void flush() { table_.flush(); }
  // Flushes the table. Then explains the "~" mark if it was used, or says that nothing changed.
  void finish();

 private:
  // The cells of a row after its record, time and resource.
  using Details = std::array<Cell, 4>;

  void add_row(Sequence sequence, Stamp stamp, const Name* resource, Details details);
  [[nodiscard]] std::string format_row_time(Stamp stamp);
  [[nodiscard]] std::string resource_label(const Name& name) const;

  const Console* console_;
  bool with_resource_;
  bool with_namespace_;
  bool with_records_;
  Table table_;
  std::string date_;
  // The record, the time and the resource of the previous row.
  std::optional<std::pair<Sequence, Stamp>> last_position_;
  std::string last_time_;
  std::optional<Name> last_resource_;
  std::string last_label_;
  Sequence last_spec_change_{};  // the last record whose writer already has a row
  bool has_estimates_ = false;
  bool has_requests_ = false;
};

}  // namespace recount::cli
