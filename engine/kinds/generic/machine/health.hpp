#pragma once

#include <recount/kinds/generic.hpp>

namespace recount::generic {

[[nodiscard]] detail::HealthResult assess_health(const Name& name, const Object::Observed& object);

}  // namespace recount::generic
