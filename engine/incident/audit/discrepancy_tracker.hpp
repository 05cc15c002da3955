#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "engine/incident/audit/audit.hpp"

namespace recount::incident {

// Times the discrepancies of one resource from review to review, and gives each its verdict.
class DiscrepancyTracker {
 public:
  // Both must outlive it.
  DiscrepancyTracker(const AuditQuestion& question, std::vector<Finding>& findings)
      : question_(&question), findings_(&findings) {}

  // `is_streamed` if streams show every change of all that the review rests on. Otherwise only the
  // objects' own times can show that a discrepancy lasted.
  void add_comparison(const Comparison& comparison, bool is_streamed, std::optional<Time> now);
  // The resource is gone, or the capture has a gap.
  void close_all(std::optional<Time> now);
  // They were only for want of something that the capture has now shown.
  void discard_tolerable();
  void finish(std::optional<Time> end_of_streams);

  std::set<std::string> compared_fields;  // that have been compared
  std::string skip_reason;

 private:
  struct Tracked {
    Finding finding;
    Discrepancy latest;
    std::vector<Citation> latest_evidence;
    std::optional<Time> compared_at;
    bool is_streamed = false;
    Duration duration{};
    Duration excused{};
    Duration current_values_duration{};  // of the latest pair of values
    Duration finding_values_duration{};  // of the pair in the finding
  };

  void resume_if_recent(const std::string& field, const Discrepancy& discrepancy, Tracked& tracked);
  void expire_resolved(std::optional<Time> now);
  static void date_from_timestamps(Tracked& tracked, const ResourceView& resource);
  static void accumulate_time(Tracked& tracked, std::optional<Time> now);
  static void update(Tracked& tracked, const ResourceView& resource, Discrepancy discrepancy);
  void emit_finding(Tracked& tracked, bool is_open);

  const AuditQuestion* question_;
  std::vector<Finding>* findings_;
  std::map<std::string, Tracked> open_;
  // A count that is wrong agrees for a moment whenever the facts move through it, before the next
  // wrong report. So one that has ended is kept for a while.
  std::map<std::string, Tracked> recently_resolved_;
  Sequence last_report_{};  // the record that brought the last one
};

}  // namespace recount::incident
