#pragma once

// Finds out whether a problem is that an object which a resource refers to does not exist.

#include "engine/incident/query/links.hpp"
#include "engine/incident/why/diagnosis.hpp"

namespace recount::incident {

// Whether the text has the name as a whole word.
[[nodiscard]] bool mentions(std::string_view text, std::string_view name);

// The field that makes the link, as a suspect. It is looked for in the topmost owner of `source`,
// because that is what people edit.
[[nodiscard]] Suspect reference_suspect(const ResourceView& source, const Link& link);

// Makes the problem that of the link's target, which does not exist.
void blame_missing_target(const ResourceView& source, const Link& link, Problem& problem);

// Calls `blame_missing_target` if a linked object is known to be missing: its deletion is in the
// capture, or the problem's message or an Event says so. The capture's lacking it is no evidence.
void check_for_missing_targets(const ResourceView& source, Problem& problem);

}  // namespace recount::incident
