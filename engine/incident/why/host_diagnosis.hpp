#pragma once

// What `why` adds for a resource that a host drives, from the engine's own notes and records.

#include <string>
#include <vector>

#include "engine/incident/why/cause_search.hpp"

namespace recount::incident {

// Adds the problems of a timer that has thrown and of a reconciler that keeps throwing, and dates a
// removal that is under way.
void add_host_problems(const ResourceView& resource, Diagnosis& diagnosis);

// Returns sentences that say who last changed a spec on the path, and who made the last change to
// the resource at its end. There is none for a record that has neither an actor nor a trace.
[[nodiscard]] std::vector<std::string> describe_last_actors(const CausePath& path);

}  // namespace recount::incident
