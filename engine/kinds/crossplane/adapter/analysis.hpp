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
// Returns the children that report Ready=True, although the composite's reported Ready message
// lists them as unready.
[[nodiscard]] std::vector<incident::ResourceView> children_wrongly_listed_as_unready(
    const incident::ResourceView& composite);

}  // namespace recount::crossplane
