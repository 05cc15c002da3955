#pragma once

// Turns a series of comparisons into findings, by measuring how long each discrepancy lasts.

#include <map>
#include <set>
#include <string>
#include <vector>

#include "engine/incident/audit/audit.hpp"

namespace recount::incident {

// Tracks the discrepancies of one resource from one comparison to the next. When a discrepancy
// ends, the tracker decides its verdict and appends a Finding, unless lag excuses the discrepancy.
class DiscrepancyTracker {
 public:
  // `question` and `findings` must outlive the tracker.
  DiscrepancyTracker(const AuditQuestion& question, std::vector<Finding>& findings)
      : question_(&question), findings_(&findings) {}

  // `is_streamed` says that streams show every change to everything that the comparison depends on.
  // Otherwise only the timestamps in the objects can show that a discrepancy lasted.
  void add_comparison(const Comparison& comparison, bool is_streamed, Stamp stamp);
  // Ends all discrepancies, because the resource is gone or the capture has a gap.
  void close_all(Stamp now);
  // Drops the discrepancies that have a tolerance, without a finding. Call this when the capture
  // reveals an object whose absence may have caused them.
  void discard_tolerable();
  // Call this at the end of the journal. Discrepancies that remain count as still open.
  void finish(Stamp end_of_streams);

  std::set<std::string> compared_fields;
  std::string skip_reason;

 private:
  // One discrepancy, with the finding that it may become.
  struct Tracked {
    Finding finding;
    Discrepancy latest;
    std::vector<Citation> latest_evidence;
    std::optional<Time> compared_at;
    // The last comparison at a measured time. An estimated time can be minutes early, so only the
    // time between measured ones counts towards `duration`.
    std::optional<Time> measured_at;
    bool has_estimated_time = false;
    bool is_streamed = false;
    Duration duration{};
    // The part of `duration` that `Discrepancy::extra_tolerance` excuses.
    Duration excused{};
    Duration current_values_duration{};  // how long the values in `latest` have lasted
    Duration finding_values_duration{};  // how long the values in `finding` lasted
  };

  void resume_if_recent(const std::string& field, const Discrepancy& discrepancy, Tracked& tracked);
  void expire_resolved(std::optional<Time> now);
  static void date_from_timestamps(Tracked& tracked, const ResourceView& resource);
  static void accumulate_time(Tracked& tracked, Stamp stamp);
  static void update(Tracked& tracked, const ResourceView& resource, Discrepancy discrepancy);
  static std::string why_unconfirmed(const Tracked& tracked, Duration allowed);
  void emit_finding(Tracked& tracked, bool is_open);

  const AuditQuestion* question_;
  std::vector<Finding>* findings_;
  std::map<std::string, Tracked> open_;
  // A wrong count is briefly right whenever the true count passes through it, until the next wrong
  // report. So a resolved discrepancy is kept here for a short time, in case it resumes.
  std::map<std::string, Tracked> recently_resolved_;
  Sequence last_report_{};  // the record of the resource's latest observation
};

}  // namespace recount::incident
