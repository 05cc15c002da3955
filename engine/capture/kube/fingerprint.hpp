#pragma once

// Hashes that are the same for the same content, as YAML or JSON and with its keys in any order.

#include <cstdint>

#include "engine/capture/kube/observation.hpp"
#include "engine/capture/syntax/json.hpp"

namespace recount::capture {

// Of all but its kind, apiVersion and managedFields, which not every capture of it has.
[[nodiscard]] std::uint64_t content_hash(Json object);

// As a Go controller compares it after decoding: false, 0 and "" count as absent too.
[[nodiscard]] std::uint64_t settings_hash(Json value);

// Of `spec.template`, without the label that a Deployment adds for its ReplicaSets.
[[nodiscard]] TemplateHash template_hash(Json object);

}  // namespace recount::capture
