#pragma once

// One pass over a request. The pass first records the result of the preparation, and then updates
// the other conditions from the children.

#include <recount/context.hpp>
#include <recount/kinds/provisioning_request.hpp>

#include "engine/kinds/provisioning/machine/tracker.hpp"

namespace recount::provisioning {

constexpr bool is_preparation_stage(Stage stage) { return stage < Stage::hardware; }

// Sets the conditions of the preparation stages from the result that a host sent.
void record_preparation(Request::Data& data, const Request::Prepared& prepared,
                        const Context& context);

// Runs the stages after the preparation, and sets the phase. Only a host can supply
// `unmatched_nodes`; a capture takes the result of that stage from the reported status.
void finish_pass(Request::Data& data, Tracker& tracker,
                 const std::optional<std::string>& unmatched_nodes = {});

}  // namespace recount::provisioning
