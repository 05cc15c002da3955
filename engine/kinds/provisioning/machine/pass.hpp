#pragma once

// One pass over a request: what the input allows, and then what the children show.

#include <recount/context.hpp>
#include <recount/kinds/provisioning_request.hpp>

#include "engine/kinds/provisioning/machine/tracker.hpp"

namespace recount::provisioning {

constexpr bool is_preparation_stage(Stage stage) { return stage < Stage::hardware; }

// Sets the conditions of the stages that a host ran.
void record_preparation(Request::Data& data, const Request::Prepared& prepared,
                        const Context& context);

// What follows the preparation. Only a host knows of `unmatched_nodes`.
void finish_pass(Request::Data& data, Tracker& tracker,
                 const std::optional<std::string>& unmatched_nodes = {});

}  // namespace recount::provisioning
