#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include <recount/rules.hpp>

#include "engine/incident/audit/comparison.hpp"
#include "engine/incident/query/format_duration.hpp"
#include "engine/incident/query/selection.hpp"

namespace recount::incident {

struct Finding {
  Name name;
  std::string uid;
  Verdict verdict{};
  std::string field;
  // If the values moved while they differed, these are the pair that stood longest.
  Discrepancy::Value reported;
  Discrepancy::Value derived;
  std::optional<Time> since;
  std::optional<Time> until;
  bool is_open = false;  // they still differed when last seen
  std::string explanation;
  std::vector<Citation> evidence;
};

struct AuditQuestion {
  std::optional<Duration> settle;  // in place of each kind's own tolerance
  bool is_complete = false;        // the capture has every object of the kinds that it has
};

struct AuditAnswer {
  std::size_t compared = 0;                               // fields, each of one resource
  std::size_t resources = 0;                              // that have those
  std::vector<Finding> findings;                          // by verdict, and then by time
  std::map<std::string, std::vector<Name>> not_compared;  // by reason
  std::vector<std::string> warnings;
};

// Compares reports with the facts, from the start of the journal to its end. Throws UsageError for
// a selection that is ambiguous or unknown.
[[nodiscard]] AuditAnswer audit(const journal::Journal& journal, const Rules& rules,
                                const Selection& selection, const AuditQuestion& question,
                                std::span<const Auditor> auditors);

}  // namespace recount::incident
