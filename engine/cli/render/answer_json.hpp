#pragma once

// Converts answers to JSON. The commands print this JSON, and the report page embeds it.

#include "engine/cli/render/json_output.hpp"
#include "engine/incident/audit/audit.hpp"
#include "engine/incident/query/detail.hpp"
#include "engine/incident/why/why.hpp"

namespace recount::cli {

[[nodiscard]] JsonValue json_of(const incident::Edit& edit);
[[nodiscard]] JsonValue json_of(const incident::WhyAnswer& answer);
[[nodiscard]] JsonValue json_of(const incident::AuditAnswer& answer);
[[nodiscard]] JsonValue json_of(const incident::Detail& detail);

}  // namespace recount::cli
