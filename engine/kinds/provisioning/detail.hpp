#pragma once

#include <recount/kinds/provisioning_request.hpp>

#include "engine/incident/detail.hpp"

namespace recount::provisioning {

// Both regions, the children behind them, and why a report may have frozen.
[[nodiscard]] std::optional<incident::Detail> detail_of(const Request::Data& data,
                                                        const incident::Occasion& occasion);

}  // namespace recount::provisioning
