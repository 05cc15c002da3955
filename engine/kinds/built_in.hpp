#pragma once

// Combines the parts of all built-in families. The command reaches the families only through these
// functions, so it needs no change when a family is added.

#include <string_view>
#include <vector>

#include "engine/kinds/family.hpp"

namespace recount::kinds {

// The adapters of every family. A kind that no family claims gets the generic adapter.
[[nodiscard]] capture::AdapterRegistry built_in_adapters();

[[nodiscard]] std::vector<incident::Detailer> detailers();
[[nodiscard]] std::vector<incident::Diagnoser> diagnosers();
[[nodiscard]] std::vector<incident::Auditor> auditors();

// The kinds that the files in engine/kinds/observed describe.
[[nodiscard]] const incident::KindCatalog& built_in_kinds();

// Converts --payload and --level into observations to import. Throws Error if an input is invalid.
[[nodiscard]] std::vector<capture::Observation> read_user_inputs(const UserInputs& inputs);

// Works out the stages and lanes of a payload. Throws Error if the payload is invalid.
[[nodiscard]] PayloadPlan plan_payload(const PlanQuestion& question, const Rules& rules);

// Whether the machine derives its own conditions and counts. The generic machine does not: it only
// works out a health from the reported status.
[[nodiscard]] bool derives_status(std::string_view machine);

}  // namespace recount::kinds
