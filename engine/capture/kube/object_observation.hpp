#pragma once

// Fills in an Observation from the JSON of an object. File imports and the live recorder share
// these steps, so that both store an object in the same way.

#include <string>
#include <string_view>
#include <vector>

#include "engine/capture/kube/observation.hpp"
#include "engine/capture/redaction/redact.hpp"
#include "engine/capture/syntax/json.hpp"

namespace recount::capture {

// Sets the name, uid and resourceVersion from the object's metadata. The caller supplies the group
// and kind, because the items of a list often lack them. A core Event also gets `Form::event` and
// the empty group, whichever of its two API groups served it.
void set_identity(Observation& observation, std::string group, std::string kind, Json object);

// The kind that decides which values of the observation's object are secret.
[[nodiscard]] std::string_view kind_for_hiding(const Observation& observation);

// Sets the JSON, with its secrets hidden, and the digests of the hidden values. Returns those
// values. The observation's kind must already be set, because the kind decides which values are
// secret.
std::vector<Json> set_content(Observation& observation, Json object, Hiding hiding);

}  // namespace recount::capture
