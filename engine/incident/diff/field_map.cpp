#include "engine/incident/diff/field_map.hpp"

#include <algorithm>

#include "engine/capture/kube/field_path.hpp"

namespace recount::incident {
namespace {

using capture::Json;

// NOLINTNEXTLINE(misc-no-recursion): the parser caps the depth
void add_fields(Json value, const std::string& path, FieldMap& field_map) {
  if (!value || path == "metadata.managedFields" || path == "metadata.resourceVersion") return;
  if (value.is_text()) return capture::append_quoted(field_map[path], value.text());
  if (!value.is_object() && !value.is_array()) field_map[path] = value.scalar();
  for (const auto& [key, member] : value.members())
    add_fields(member, capture::append_key(path, key), field_map);
  const std::vector<Json> items = value.items();
  const std::string_view key = capture::identifying_key(items);
  for (std::size_t index = 0; index < items.size(); ++index) {
    const std::string label = key.empty() ? std::to_string(index) : items[index][key].scalar();
    add_fields(items[index], path + '[' + label + ']', field_map);
  }
}

}  // namespace

std::string section_of(const std::string& path) { return path.substr(0, path.find_first_of(".[")); }

FieldMap flatten_fields(Json value, const std::string& path) {
  FieldMap field_map;
  add_fields(value, path, field_map);
  return field_map;
}

std::vector<FieldChange> diff_fields(const FieldMap& before, const FieldMap& after) {
  std::vector<FieldChange> changes;
  for (const auto& [path, value] : before) {
    if (!after.contains(path)) changes.push_back({path, value, std::nullopt});
  }
  for (const auto& [path, value] : after) {
    const auto old = before.find(path);
    if (old == before.end()) {
      changes.push_back({path, std::nullopt, value});
    } else if (old->second != value) {
      changes.push_back({path, old->second, value});
    }
  }
  std::ranges::sort(changes, {}, &FieldChange::path);
  return changes;
}

}  // namespace recount::incident
