#include "engine/incident/diff/field_managers.hpp"

#include <algorithm>

#include "engine/capture/kube/field_path.hpp"
#include "engine/incident/diff/field_map.hpp"

namespace recount::incident {
namespace {

using capture::Json;

bool is_within(std::string_view path, std::string_view outer) {
  return path.starts_with(outer) &&
         (path == outer || path[outer.size()] == '.' || path[outer.size()] == '[');
}

// Converts a key of fieldsV1 to a FieldMap path. Returns nothing for a list item that is identified
// by something other than its name or type.
std::optional<std::string> path_of_member(const std::string& path, std::string_view key) {
  if (key.starts_with("f:")) return capture::append_key(path, key.substr(2));
  for (const std::string_view start : {R"(k:{"name":")", R"(k:{"type":")"}) {
    if (!key.starts_with(start)) continue;
    const std::string_view rest = key.substr(start.size());
    return path + '[' + std::string(rest.substr(0, rest.find('"'))) + ']';
  }
  return std::nullopt;
}

// NOLINTNEXTLINE(misc-no-recursion): the parser caps the depth
bool covers_path(Json fields, const std::string& path, std::string_view wanted) {
  const auto members = fields.members();
  if (path == wanted || (members.empty() && !path.empty())) return true;
  for (const auto& [key, member] : members) {
    if (key == ".") continue;
    const std::optional<std::string> inner = path_of_member(path, key);
    if (!inner || (is_within(wanted, *inner) && covers_path(member, *inner, wanted))) return true;
  }
  return false;
}

std::vector<ManagedWrite> writes_in(Json object) {
  std::vector<ManagedWrite> writes;
  for (const Json entry : object["metadata"]["managedFields"].items())
    writes.push_back({entry["manager"].scalar(), entry["time"].time(), entry["fieldsV1"]});
  return writes;
}

}  // namespace

bool ManagedWrite::owns(std::string_view path) const { return covers_path(fields, "", path); }

std::vector<ManagedWrite> writes_between(Json before, Json after) {
  const std::vector<ManagedWrite> earlier = writes_in(before);
  std::vector<ManagedWrite> writes = writes_in(after);
  std::erase_if(writes, [&](const ManagedWrite& write) {
    return write.time && std::ranges::any_of(earlier, [&](const ManagedWrite& old) {
             return old.time == write.time && old.manager == write.manager;
           });
  });
  return writes;
}

std::pair<std::string, std::optional<Time>> last_field_manager(Json object,
                                                               std::string_view section) {
  std::pair<std::string, std::optional<Time>> last;
  for (const ManagedWrite& write : writes_in(object)) {
    if (write.owns(section) && write.time >= last.second) last = {write.manager, write.time};
  }
  return last;
}

}  // namespace recount::incident
