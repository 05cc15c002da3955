#pragma once

#include <vector>

#include <recount/kinds/crossplane.hpp>

#include "engine/incident/audit/comparison.hpp"
#include "engine/incident/why/diagnosis.hpp"

namespace recount::crossplane {

[[nodiscard]] std::vector<incident::Diagnoser> diagnosers();
[[nodiscard]] std::vector<incident::Auditor> auditors();

// Null unless it is a claim, a composite or a managed resource.
[[nodiscard]] const Common* common_of(const incident::ResourceView& subject);
// The children that its report lists as unready, and that report Ready=True themselves.
[[nodiscard]] std::vector<incident::ResourceView> children_wrongly_listed_as_unready(
    const incident::ResourceView& composite);

}  // namespace recount::crossplane
