#pragma once

// Weighs the signs in a status against each other.

#include <optional>

#include "engine/capture/syntax/json.hpp"
#include "engine/incident/specs/observed_health.hpp"

namespace recount::incident {

// The health that the object's status shows, or nothing if no rule understands the status. The
// object's generation and its deletion are not considered.
[[nodiscard]] std::optional<ObservedHealth> health_by_signs(capture::Json object);

// The most specific condition that shows a failure, apart from Ready and Synced, as a health that
// is Failed. The diagnoser of a kind with a machine, such as a Crossplane managed resource, should
// call this: the machine knows only its own conditions, and LastAsyncOperation can be False beside
// Ready=True. A condition that only waits, or that is False because of a pause, is no failure.
[[nodiscard]] std::optional<ObservedHealth> failing_condition(capture::Json object);

}  // namespace recount::incident
