#pragma once

#include <recount/kinds/generic.hpp>

namespace recount::generic {

[[nodiscard]] detail::HealthResult verdict_on(const Name& name, const Object::Observed& object);

}  // namespace recount::generic
