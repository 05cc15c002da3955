#pragma once

#include <string>
#include <utility>

#include <recount/name.hpp>

#include "engine/capture/syntax/json.hpp"

namespace recount::capture {

// The name and uid of the object that an Event is about, in the core or the events.k8s.io format.
[[nodiscard]] std::pair<Name, std::string> involved_object(Json event);

}  // namespace recount::capture
