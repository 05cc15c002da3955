#pragma once

// The order of the causes in an OpenShift cluster, where one fault degrades many operators.

#include <vector>

#include "engine/incident/why/why.hpp"

namespace recount::release {

// Moves the causes of the ClusterVersion's problem to the front, with the most likely one first,
// and marks the operators that may only be victims of an earlier cause.
void order_causes(const incident::ClusterView& cluster, std::vector<incident::Cause>& causes);

}  // namespace recount::release
