#pragma once

// Reads Kubernetes Event objects, in both the core and the events.k8s.io format.

#include <string>

#include "engine/capture/syntax/json.hpp"

namespace recount::incident {

// Returns text such as "Warning BackOff (3 times): Back-off pulling image".
[[nodiscard]] std::string describe_event(capture::Json event);

}  // namespace recount::incident
