#pragma once

#include <vector>

#include <recount/kinds/crossplane.hpp>

#include "engine/incident/why/diagnosis.hpp"
#include "engine/incident/audit/comparison.hpp"

namespace recount::crossplane {

[[nodiscard]] std::vector<incident::Diagnoser> diagnosers();
[[nodiscard]] std::vector<incident::Auditor> auditors();

// Null unless it is a claim, a composite or a managed resource.
[[nodiscard]] const Common* common_of(const incident::Subject& subject);
// The children that its report lists as unready, and that report Ready=True themselves.
[[nodiscard]] std::vector<incident::Subject> wrongly_listed(const incident::Subject& composite);

}  // namespace recount::crossplane
