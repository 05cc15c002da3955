#pragma once

// Hashes of the content of objects. Equal content has an equal hash, whether it came from YAML or
// JSON and whatever the order of its keys.

#include <cstdint>

#include "engine/capture/kube/observation.hpp"
#include "engine/capture/syntax/json.hpp"

namespace recount::capture {

// Hashes a whole object, except for kind, apiVersion, managedFields and selfLink. Some captures
// omit those fields.
[[nodiscard]] std::uint64_t content_hash(Json object);

// Hashes a value the way that a Go controller compares it after decoding: false, 0 and "" are the
// same as an absent field.
[[nodiscard]] std::uint64_t settings_hash(Json value);

// Hashes `spec.template`, except for the pod-template-hash label, which a Deployment adds to its
// ReplicaSets.
[[nodiscard]] TemplateHash template_hash(Json object);

}  // namespace recount::capture
