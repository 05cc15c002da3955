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

  // `is_followed` if streams show every change of all that the review rests on. Otherwise only the
  // objects' own times can show that a discrepancy lasted.
  void take(const Comparison& comparison, bool is_followed, std::optional<Time> now);
  // The resource is gone, or the capture has a gap.
  void close(std::optional<Time> now);
  // They were only for want of something that the capture has now shown.
  void forget();
  void end(std::optional<Time> end_of_streams);

  std::set<std::string> fields;  // that have been compared
  std::string skip_reason;

 private:
  struct Case {
    Finding finding;
    Discrepancy latest;
    std::vector<Citation> latest_evidence;
    std::optional<Time> reviewed;
    bool is_followed = false;
    Duration lasted{};
    Duration excused{};
    Duration standing{};  // of the latest pair of values
    Duration longest{};   // of the pair in the finding
  };

  void revive(const std::string& field, const Discrepancy& discrepancy, Case& open);
  void lay_to_rest(std::optional<Time> now);
  static void date_by_objects(Case& open, const ResourceView& subject);
  static void age(Case& open, std::optional<Time> now);
  static void update(Case& open, const ResourceView& subject, Discrepancy discrepancy);
  void judge(Case& open, bool is_open);

  const AuditQuestion* question_;
  std::vector<Finding>* findings_;
  std::map<std::string, Case> open_;
  // A count that is wrong agrees for a moment whenever the facts move through it, before the next
  // wrong report. So one that has ended is kept for a while.
  std::map<std::string, Case> lately_ended_;
  Sequence report_{};  // the record that brought the last one
};

}  // namespace recount::incident
