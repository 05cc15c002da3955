#pragma once

// The `why` question: finds what is wrong at a moment, with the most harmful cause first.

#include <span>
#include <string>
#include <vector>

#include <recount/rules.hpp>

#include "engine/incident/query/moment.hpp"
#include "engine/incident/query/selection.hpp"
#include "engine/incident/why/cause.hpp"
#include "engine/incident/why/diagnosis.hpp"

namespace recount::incident {

struct WhyAnswer {
  Moment moment;
  bool is_estimated = false;
  bool has_history = false;      // the capture has a stream, so it also shows earlier moments
  std::size_t examined = 0;      // how many resources were diagnosed
  std::size_t unknown = 0;       // how many of those the capture cannot show to be well or not
  std::vector<Cause> causes;     // in order of impact, and then of age
  std::vector<Cause> under_way;  // unfinished work that is within its grace period
  // Failures that are over and began more than 3 hours ago. If the question names a resource, such
  // failures are in `causes` instead.
  std::vector<Cause> leftovers;
  std::vector<std::string> limits;  // what the capture cannot show
  std::vector<std::string> notes;   // see Diagnosis::notes
  std::vector<std::string> unread;  // see CaptureGaps::unread_kinds
  bool has_skipped_input = false;   // an import could not read all that it was given
  std::vector<std::string> warnings;
};

// Throws UsageError if the selection is ambiguous or unknown.
[[nodiscard]] WhyAnswer why_at(const journal::Journal& journal, const Rules& rules,
                               const Selection& selection, const Moment& moment,
                               std::span<const Diagnoser> diagnosers);

}  // namespace recount::incident
