#pragma once

// The Crossplane family's rules for `recount why` and `recount audit`, and the helpers that they
// share.

#include <vector>

#include <recount/kinds/crossplane.hpp>

#include "engine/incident/audit/comparison.hpp"
#include "engine/incident/why/diagnosis.hpp"

namespace recount::crossplane {

[[nodiscard]] std::vector<incident::Diagnoser> diagnosers();
[[nodiscard]] std::vector<incident::Auditor> auditors();

// Returns null unless the resource is a claim, a composite or a managed resource.
[[nodiscard]] const Common* common_of(const incident::ResourceView& resource);
// Whether the spec of a claim or a composite references the child.
[[nodiscard]] bool refers_to(const incident::ResourceView& parent,
                             const incident::ResourceView& child);

}  // namespace recount::crossplane
