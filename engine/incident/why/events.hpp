#pragma once

// Chooses, among the Kubernetes Events about a resource, those that explain its problem.

#include <string>
#include <vector>

#include "engine/incident/why/problem.hpp"

namespace recount::incident {

// The resource's Events, Normal ones too, with one for each reason and oldest first. Messages that
// start with different words count as different reasons, as those of two probes do.
[[nodiscard]] std::vector<RawObject> distinct_events(const ResourceView& resource);

// Whether Kubernetes writes such an Event when all is well, such as "Scheduled" or "Pulled".
[[nodiscard]] bool is_routine_event(const RawObject& event);

[[nodiscard]] std::string event_message(const RawObject& event);

// The resource's most telling Warning Event, which is the latest unless that only reports a timeout
// or a back-off. The result is empty if none was seen in the last 15 minutes.
[[nodiscard]] RawObject recent_warning(const ResourceView& resource);

// Appends the Event to the problem's message. A problem with no start time gets the Event's first
// time.
void add_event_to_message(const RawObject& event, Problem& problem);

// If the resource has a recent Warning Event, adds it to the problem's message, and limits the
// grace period to one minute.
void apply_warning_events(const ResourceView& resource, Problem& problem);

}  // namespace recount::incident
