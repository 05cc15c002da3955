#pragma once

// A request in a capture, whose passes cannot be seen.

#include <recount/context.hpp>
#include <recount/kinds/provisioning_request.hpp>

namespace recount::provisioning {

// Takes from its report what only that can tell.
void apply_observation(Request::Data& data, const Request::Observed& observed,
                       const Context& context);

// Does what a pass would have done with all that is known now.
void evaluate(Request::Data& data, const Context& context);

}  // namespace recount::provisioning
