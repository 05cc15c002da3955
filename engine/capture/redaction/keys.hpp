#pragma once

// What a key of a JSON object says, wherever it is.

#include <cstdint>
#include <string_view>

#include "engine/capture/redaction/names.hpp"

namespace recount::capture::redaction {

// The keys that have a meaning in Kubernetes' well-known shapes.
enum class Role : std::uint8_t {
  none,
  type_name,  // kind, apiVersion
  metadata,
  annotations,
  managed_fields,  // fieldsV1
  labels,          // also selectors, finalizers, taints and tolerations
  quota,           // counts by resource, such as "secrets"
  status,
  conditions,
  message,
  reference,  // holds the name and key of a Secret or ConfigMap
  key,        // "key" itself, which is a credential or names one
  value,      // is described by a sibling, as in {name: ..., value: ...}
  env,
  command,
  data,
  opaque,         // is hidden whole
  free_form,      // a field of a built-in kind that takes any value
  embedded_json,  // an annotation whose JSON is compared with a field of another object
  dropped,
};

struct KeyTraits {
  Role role{};
  Suggests suggests{};
  bool is_hidden = false;  // the key itself contains a credential
};

// Remembers recent keys for each thread, because the objects of a capture repeat a few hundred.
[[nodiscard]] KeyTraits traits_of(std::string_view key);

}  // namespace recount::capture::redaction
