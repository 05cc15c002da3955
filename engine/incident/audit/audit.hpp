#pragma once

// The `audit` question: finds where a reported status disagreed with the facts in the capture.

#include <map>
#include <span>
#include <string>
#include <vector>

#include <recount/rules.hpp>

#include "engine/incident/audit/comparison.hpp"
#include "engine/incident/query/selection.hpp"

namespace recount::incident {

// One period in which one reported field of one resource was wrong.
struct Finding {  // NOLINT(misc-no-recursion): `also_wrong` is one level deep
  Name name;
  std::string uid;
  Verdict verdict{};
  std::string field;
  // If the values changed during the period, these are the pair that lasted longest.
  Discrepancy::Value reported;
  Discrepancy::Value derived;
  std::optional<Time> since;
  std::optional<Time> until;
  bool is_open = false;  // the values still differed when they were last seen
  std::string explanation;
  std::vector<Citation> evidence;
  // The reported value is possible in itself, and is wrong only because the facts differ.
  bool may_be_stale = false;
  // The other fields of the same stale report. Their evidence is in `evidence`.
  std::vector<Finding> also_wrong;
};

struct AuditQuestion {
  std::optional<Duration> settle;  // replaces each kind's own tolerance
  // The user says that the capture has every object of each kind that appears in it.
  bool is_complete = false;
};

struct AuditAnswer {
  std::size_t compared = 0;       // the number of compared fields, summed over all resources
  std::size_t resources = 0;      // the number of resources with a compared field
  std::vector<Finding> findings;  // sorted by verdict, and then by time
  // The resources that could not be fully compared, keyed by the reason.
  std::map<std::string, std::vector<Name>> not_compared;
  std::vector<std::string> unread;  // see CaptureGaps::unread_kinds
  std::vector<std::string> warnings;
};

// Compares reported statuses with the facts, from the start of the journal to its end. Throws
// UsageError if the selection is ambiguous or unknown.
[[nodiscard]] AuditAnswer audit(const journal::Journal& journal, const Rules& rules,
                                const Selection& selection, const AuditQuestion& question,
                                std::span<const Auditor> auditors);

}  // namespace recount::incident
