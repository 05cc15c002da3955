#include "engine/incident/query/resources_by_scope.hpp"

#include <algorithm>
#include <iterator>

namespace recount::incident {

ResourcesByScope::ResourcesByScope(const core::HistoryReader& reader) {
  auto last = groups_.end();
  for (const core::ResourceState& resource : reader.resources_by_incarnation()) {
    const Name& name = resource.name();
    // Resources that were created one after the other are often in the same group.
    if (last == groups_.end() || last->first.space != name.space || last->first.kind != name.kind ||
        last->first.group != name.group)
      last = groups_.try_emplace(name).first;
    last->second.resources.push_back(resource);
  }
}

const std::vector<core::ResourceState>& ResourcesByScope::Group::sorted() {
  if (std::exchange(is_sorted, true)) return resources;
  std::ranges::sort(resources, {}, [](const core::ResourceState& resource) {
    return std::string_view(resource.name().name);
  });
  return resources;
}

std::vector<core::ResourceState> ResourcesByScope::selected(const Selection& selection) {
  std::vector<core::ResourceState> found;
  for (auto& [scope, group] : groups_) {
    if (!selection.includes_scope(scope)) continue;
    for (const core::ResourceState& resource :
         selection.has_name() ? group.resources : group.sorted()) {
      if (!selection.has_name() || selection.includes(resource.name())) found.push_back(resource);
    }
  }
  return found;
}

std::vector<core::ResourceState> ResourcesByScope::of_kind(
    const std::string& group, const std::string& kind, const std::optional<std::string>& space) {
  std::vector<core::ResourceState> found;
  for (auto next = groups_.lower_bound({group, kind, space.value_or("")}); next != groups_.end();
       ++next) {
    const Name& scope = next->first;
    if (scope.group != group || scope.kind != kind || (space && scope.space != space)) break;
    std::ranges::copy(next->second.sorted(), std::back_inserter(found));
  }
  return found;
}

}  // namespace recount::incident
