#pragma once

// Reads the YAML form of a KindSpec.

#include <vector>

#include "engine/incident/specs/kind_catalog.hpp"
#include "engine/incident/specs/kind_spec.hpp"

namespace recount::incident {

// Throws UsageError, with the file, the line and the cause, at the first mistake.
[[nodiscard]] std::vector<KindSpec> parse_specs(const SpecFile& file);

}  // namespace recount::incident
