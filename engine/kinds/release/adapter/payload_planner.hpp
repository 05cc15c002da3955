#pragma once

// Computes the answer of `recount plan` from a folder of manifests.

#include <recount/rules.hpp>

#include "engine/kinds/payload_plan.hpp"

namespace recount::release {

// Two profiles in `rules` affect the plan: `serial` puts all manifests in one lane, and
// `namespace-gate` lists the manifests whose namespace lacks the run-level label.
[[nodiscard]] kinds::PayloadPlan plan_payload(const kinds::PlanQuestion& question,
                                              const Rules& rules);

}  // namespace recount::release
