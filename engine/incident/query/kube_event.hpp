#pragma once

// Reads Kubernetes Event objects, in both the core and the events.k8s.io format.

#include <string>
#include <utility>

#include <recount/name.hpp>

#include "engine/capture/syntax/json.hpp"

namespace recount::incident {

// The name and uid of the object that the Event is about.
[[nodiscard]] std::pair<Name, std::string> involved_object(capture::Json event);
// Returns text such as "Warning BackOff (3 times): Back-off pulling image".
[[nodiscard]] std::string describe_event(capture::Json event);

}  // namespace recount::incident
