#pragma once

// Tells what a person or a deploy tool asked for from what controllers did in response.

#include <cstdint>
#include <string>
#include <string_view>

#include <recount/name.hpp>

#include "engine/capture/syntax/json.hpp"

namespace recount::incident {

enum class FieldRole : std::uint8_t {
  // What a client asks for: the spec, labels, annotations and a deletion. In a kind without a spec,
  // such as a ConfigMap, it is everything else but the status too.
  spec,
  // Changes only as a side effect, as the generation and kubectl's copy of the object do.
  bookkeeping,
  status,
};

// `path` is a FieldMap path in the object `name`.
[[nodiscard]] FieldRole role_of(const Name& name, const std::string& path);

// Who made a write.
struct Authorship {
  std::string_view names;  // joined by " or ", and empty if the author is unknown
  bool are_field_managers = false;
};

// Whether a person or a deploy tool may have made a write to `object`, which is empty if the
// capture does not show it. A write to an object that has a controller counts as that controller's,
// unless it comes from a user who is not a service account, or from kubectl.
[[nodiscard]] bool may_be_edit(Authorship author, capture::Json object);

// The field manager of the oldest write in the object's managedFields, other than to a subresource.
// In an object that has just been created, that is its creator. Empty if there is none.
[[nodiscard]] std::string first_field_manager(capture::Json object);

}  // namespace recount::incident
