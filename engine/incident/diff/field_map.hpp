#pragma once

// Flattens an object into paths and values, so that two versions can be compared field by field.

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "engine/capture/syntax/json.hpp"

namespace recount::incident {

// Every scalar in an object, as JSON text, keyed by a path such as "spec.containers[web].args[0]".
// List items are identified by their name or type if that is unique in the list, and otherwise by
// their index.
using FieldMap = std::map<std::string, std::string>;

// The top-level member that the path starts with, such as "spec".
[[nodiscard]] std::string section_of(const std::string& path);

// Leaves out managedFields and resourceVersion, which change with every write. `path` is the path
// of `value` itself, if `value` is only a part of an object.
[[nodiscard]] FieldMap flatten_fields(capture::Json value, const std::string& path = {});

// What is known about a field that reads the same before and after, because its value is hidden.
enum class HiddenChange : std::uint8_t { none, changed, may_have_changed };
constexpr auto names(HiddenChange /*unused*/) {
  return std::array{"", "changed", "may have changed"};
}

struct FieldChange {
  std::string path;
  // JSON text, or empty if the field is absent.
  std::optional<std::string> from;
  std::optional<std::string> to;
  HiddenChange hidden{};
};

// The fields that differ, in order of path.
[[nodiscard]] std::vector<FieldChange> diff_fields(const FieldMap& before, const FieldMap& after);

}  // namespace recount::incident
