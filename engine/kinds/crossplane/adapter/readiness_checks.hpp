#pragma once

// Runs the readiness checks of a captured composition on a captured object.

#include <optional>
#include <string>

#include <recount/status.hpp>

#include "engine/capture/syntax/json.hpp"

namespace recount::crossplane {

// Whether a composed resource is ready, and the facts behind that.
struct CheckResult {
  Truth ready{};
  std::string facts;  // a clause that follows the resource's name, such as "has Ready=False"
  // A time since which the result has held, if the object's timestamps show one.
  std::optional<Time> since;
};

// The check that applies if a composition names none: the object must have Ready=True.
[[nodiscard]] CheckResult check_ready_condition(capture::Json object);
// `checks` is a list of readinessChecks, which must all pass. The result is Unknown if a check is
// malformed or depends on a hidden value, and no other check fails.
[[nodiscard]] CheckResult run_checks(capture::Json checks, capture::Json object);
// Whether the list asks for anything other than Ready=True.
[[nodiscard]] bool has_custom_checks(capture::Json checks);

}  // namespace recount::crossplane
