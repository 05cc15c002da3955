#pragma once

#include <recount/kinds/provisioning_request.hpp>

#include "engine/incident/query/detail.hpp"

namespace recount::provisioning {

// Both regions, the children behind them, and why a report may have frozen.
// Why the controller of an observed request has stopped tracking. "" if it has no cause to.
[[nodiscard]] std::string_view why_tracking_stopped(const Request::Data& data);

[[nodiscard]] std::optional<incident::Detail> request_detail(
    const Request::Data& data, const incident::DetailContext& context);

}  // namespace recount::provisioning
