#pragma once

// Handles a request in a capture. A capture does not show the controller's passes, so the request
// is evaluated whenever it or one of its children changes.

#include <recount/context.hpp>
#include <recount/kinds/provisioning_request.hpp>

namespace recount::provisioning {

// Stores an observation, and copies from the reported status the facts that cannot be derived from
// the children.
void apply_observation(Request::Data& data, const Request::Observed& observed,
                       const Context& context);

// Updates the conditions and the phase as a pass would, from everything that is known now.
void evaluate(Request::Data& data, const Context& context);

}  // namespace recount::provisioning
