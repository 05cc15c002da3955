#pragma once

// Explains a forbidden write by a missing run-level label on its namespace.

#include <optional>
#include <string>

#include "engine/kinds/release/machine/feature_gates.hpp"

namespace recount::release {

// Returns the payload that describes the task. If the capture does not show the release, that is a
// payload which the user gave and which contains the task.
[[nodiscard]] const Payload& payload_with(const Data& data, const Task& task);

// Returns whether the task's namespace is known to lack a run-level label that would exempt it.
[[nodiscard]] bool lacks_run_level(const Data& data, const Task& task);

// Returns a sentence that gives the missing label as the probable cause of the fault, or that says
// what to capture to find out. Returns nothing if the label cannot be the cause.
[[nodiscard]] std::optional<std::string> explain_forbidden_write(const Data& data,
                                                                 const Fault& fault);

}  // namespace recount::release
