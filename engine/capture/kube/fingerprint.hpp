#pragma once

// Hashes of the content of objects. Equal content has an equal hash, whether it came from YAML or
// JSON and whatever the order of its keys. A value can be found from its hash by trying candidates,
// so never store the hash of a value that is hidden.

#include <cstdint>
#include <string_view>

#include "engine/capture/kube/opaque_value.hpp"
#include "engine/capture/syntax/json.hpp"

namespace recount::capture {

[[nodiscard]] std::uint64_t mix_hash(std::string_view text, std::uint64_t seed);

// Hashes a whole object, except for kind, apiVersion, managedFields and selfLink. Some captures
// omit those fields.
[[nodiscard]] std::uint64_t content_hash(Json object);

// Hashes a value the way that a Go controller compares it after decoding: false, 0 and "" are the
// same as an absent field.
[[nodiscard]] std::uint64_t settings_hash(Json value);

// Hashes `spec.template`, except for the pod-template-hash label, which a Deployment adds to its
// ReplicaSets.
[[nodiscard]] std::uint64_t template_hash(Json object);

// Provisional values, in the series of all the values that this process has read in clear. The id
// is a digest under a random key that is never stored.
[[nodiscard]] OpaqueValue digest_of(Json value);
[[nodiscard]] OpaqueValue digest_of(std::string_view scope, std::uint64_t hash);

}  // namespace recount::capture
