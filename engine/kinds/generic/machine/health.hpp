#pragma once

// The rules that compute the health of an object that has no machine of its own.

#include <recount/kinds/generic.hpp>

namespace recount::generic {

// Applies the rules in the order that docs/kinds/generic.md lists them. The first match decides.
[[nodiscard]] detail::HealthResult assess_health(const Name& name, const Object::Observed& object);

}  // namespace recount::generic
