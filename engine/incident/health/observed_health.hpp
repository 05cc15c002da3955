#pragma once

// The health of an object that has no machine of its own, from what the object reports.
// docs/kinds/generic.md lists the rules. For a kind with a machine, such as a Crossplane managed
// resource, see `failing_condition` in common_signs.hpp.

#include <string_view>

#include <recount/name.hpp>

#include "engine/capture/syntax/json.hpp"
#include "engine/incident/specs/observed_health.hpp"

namespace recount::incident {

struct KindSpec;

// The reasons of the healths that do not come from a sign in the status.
namespace health_reason {
// Current: the kind has no status by design.
inline constexpr std::string_view no_evidence = "NoEvidence";
// Unknown: the kind may have a status, and this object has none.
inline constexpr std::string_view no_status = "NoStatus";
// Unknown: no rule understands the status.
inline constexpr std::string_view not_understood = "StatusNotUnderstood";
// Unknown: the capture does not show the object's present status.
inline constexpr std::string_view not_captured = "StatusNotCaptured";
// InProgress: the status describes an earlier spec.
inline constexpr std::string_view not_observed = "LatestGenerationNotObserved";
}  // namespace health_reason

// Applies the health rules of the kind's spec, which is null if there is none, and then the common
// signs. The grace period is zero if the object says that it is not ready.
[[nodiscard]] ObservedHealth observed_health(const KindSpec* spec, const Name& name,
                                             capture::Json object);

}  // namespace recount::incident
