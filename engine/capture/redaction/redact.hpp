#pragma once

// Removes secrets from an object before it is stored.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "engine/capture/syntax/json.hpp"

namespace recount::capture {

enum class Hiding : std::uint8_t {
  unless_harmless,   // the default
  secret_data_only,  // --keep-values
};

struct Redacted {
  std::string json;
  // What the object had in place of each string of `json` that contains `hidden_marker`, in the
  // order of those strings.
  std::vector<Json> originals;
};

// Returns the object as JSON, with `hidden_marker` in place of each value that may be a credential.
// docs/secrets.md has the rule. A key that contains a credential becomes "<hidden N>", which has no
// entry in `originals`. `kind` is the kind of the resource, which the object itself may not give.
// Redacting the result again changes nothing.
[[nodiscard]] Redacted redact(Json object, std::string_view kind, Hiding hiding);

}  // namespace recount::capture
