#pragma once

#include <span>
#include <string>
#include <vector>

#include <recount/rules.hpp>

#include "engine/incident/query/format_duration.hpp"
#include "engine/incident/query/moment.hpp"
#include "engine/incident/query/selection.hpp"
#include "engine/incident/why/diagnosis.hpp"

namespace recount::incident {

struct ResourceId {
  Name name;
  std::string uid;

  auto operator<=>(const ResourceId&) const = default;
};

struct Cause {
  ResourceId subject;
  std::vector<ResourceId> alike;  // others that have the same trouble
  std::string reason;
  std::string message;
  std::optional<Time> since;
  std::string symptom;           // how it shows at the top of the path, if that is another resource
  std::vector<ResourceId> path;  // from the symptom down to the subject
  std::vector<ResourceId> victims;  // all whose trouble it explains
  bool may_be_victim = false;       // of a cause that comes before it
  std::optional<Edit> edit;         // the last change of a spec on the path before it began
  std::vector<std::string> remarks;
  std::vector<Citation> evidence;
};

struct WhyAnswer {
  Moment moment;
  bool is_estimated = false;
  bool has_history = false;         // a stream shows earlier moments
  std::size_t examined = 0;         // resources
  std::vector<Cause> causes;        // most likely first
  std::vector<Cause> under_way;     // not yet done, and not yet late
  std::vector<Cause> leftovers;     // failures that ended hours ago, unless one was asked about
  std::vector<std::string> limits;  // what the capture cannot show
  std::vector<std::string> warnings;
};

// Throws UsageError for a selection that is ambiguous or unknown.
[[nodiscard]] WhyAnswer why_at(const journal::Journal& journal, const Rules& rules,
                               const Selection& selection, const Moment& moment,
                               std::span<const Diagnoser> diagnosers);

}  // namespace recount::incident
