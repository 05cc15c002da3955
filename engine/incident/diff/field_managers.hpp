#pragma once

// What an object's managedFields tell of who wrote to it.

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "engine/capture/syntax/json.hpp"

namespace recount::incident {

// The latest of one field manager.
struct ManagedWrite {
  std::string manager;
  std::optional<Time> time;  // a write to the scale has none
  capture::Json fields;

  // The field at that path of a leaf, or a part of it.
  [[nodiscard]] bool owns(std::string_view path) const;
};

// Those that may have come after the one version, up to the other.
[[nodiscard]] std::vector<ManagedWrite> writes_between(capture::Json before, capture::Json after);

// The field manager that last wrote to "spec", "status" or "metadata", and when.
[[nodiscard]] std::pair<std::string, std::optional<Time>> last_field_manager(
    capture::Json object, std::string_view section);

}  // namespace recount::incident
