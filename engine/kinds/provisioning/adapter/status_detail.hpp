#pragma once

// The extra facts, tables and remarks that `recount status` prints for a provisioning request.

#include <recount/kinds/provisioning_request.hpp>

#include "engine/incident/query/detail.hpp"

namespace recount::provisioning {

// Returns why the real controller has stopped tracking the request's children, or an empty string
// if it has no reason to stop. The request must come from a capture.
[[nodiscard]] std::string_view why_tracking_stopped(const Request::Data& data);

// Describes the request's input and progress, its children and its policies, and why its reported
// status may be frozen.
[[nodiscard]] std::optional<incident::Detail> request_detail(
    const Request::Data& data, const incident::DetailContext& context);

}  // namespace recount::provisioning
