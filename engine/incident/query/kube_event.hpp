#pragma once

#include <string>
#include <utility>

#include <recount/name.hpp>

#include "engine/capture/syntax/json.hpp"

namespace recount::incident {

// The object that a core Event is about, and its uid.
[[nodiscard]] std::pair<Name, std::string> involved_object(capture::Json event);
// "Warning BackOff (3 times): Back-off pulling image"
[[nodiscard]] std::string describe_event(capture::Json event);

}  // namespace recount::incident
