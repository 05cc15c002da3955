#pragma once

// Reads an object's managedFields to find out who wrote to the object.

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "engine/capture/syntax/json.hpp"

namespace recount::incident {

// One entry of managedFields: the latest write of one field manager.
struct ManagedWrite {
  std::string manager;
  std::optional<Time> time;  // empty for a write to the scale subresource
  capture::Json fields;

  // Whether the manager owns the field at `path` (a FieldMap path), or any part of that field.
  [[nodiscard]] bool owns(std::string_view path) const;
};

// The writes in `after` that may have happened since `before`. A write without a time is always
// included.
[[nodiscard]] std::vector<ManagedWrite> writes_between(capture::Json before, capture::Json after);

// The field manager that last wrote to "spec", "status" or "metadata", and when.
[[nodiscard]] std::pair<std::string, std::optional<Time>> last_field_manager(
    capture::Json object, std::string_view section);

}  // namespace recount::incident
