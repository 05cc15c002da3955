#pragma once

// The `why` question: finds what is wrong at a moment, with the most likely cause first.

#include <span>
#include <string>
#include <vector>

#include <recount/rules.hpp>

#include "engine/incident/query/moment.hpp"
#include "engine/incident/query/selection.hpp"
#include "engine/incident/why/diagnosis.hpp"

namespace recount::incident {

// Identifies a resource in an answer. The uid tells apart resources that had the same name at
// different times.
struct ResourceId {
  Name name;
  std::string uid;

  auto operator<=>(const ResourceId&) const = default;
};

// One problem that nothing else explains. `subject` is the resource that has the problem.
struct Cause {
  ResourceId subject;
  std::vector<ResourceId> alike;  // other resources that have the same problem
  std::string reason;
  std::string message;
  std::optional<Time> since;
  // How the problem shows in the topmost resource on the path that has a problem. Empty if that
  // resource is the subject.
  std::string symptom;
  std::vector<ResourceId> path;     // from the top of the dependency chain down to the subject
  std::vector<ResourceId> victims;  // the resources whose problems this cause explains
  Rank rank{};
  bool is_root_cause = false;
  bool may_be_victim = false;  // an earlier cause in the list may explain this one
  std::optional<Edit> edit;    // the last change of a spec on the path before the problem began
  std::vector<std::string> remarks;
  std::vector<Citation> evidence;
};

struct WhyAnswer {
  Moment moment;
  bool is_estimated = false;
  bool has_history = false;      // the capture has a stream, so it also shows earlier moments
  std::size_t examined = 0;      // how many resources were diagnosed
  std::size_t unknown = 0;       // how many of those the capture cannot show to be well or not
  std::vector<Cause> causes;     // most likely first
  std::vector<Cause> under_way;  // unfinished work that is within its grace period
  // Failures that are over and began more than 3 hours ago. If the question names a resource, such
  // failures are in `causes` instead.
  std::vector<Cause> leftovers;
  std::vector<std::string> limits;  // what the capture cannot show
  std::vector<std::string> unread;  // see CaptureGaps::unread_kinds
  std::vector<std::string> warnings;
};

// Throws UsageError if the selection is ambiguous or unknown.
[[nodiscard]] WhyAnswer why_at(const journal::Journal& journal, const Rules& rules,
                               const Selection& selection, const Moment& moment,
                               std::span<const Diagnoser> diagnosers);

}  // namespace recount::incident
