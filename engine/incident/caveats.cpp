#include "engine/incident/caveats.hpp"

#include <algorithm>
#include <ranges>
#include <set>

#include <fmt/core.h>

namespace recount::incident {

std::vector<std::string> gap_warnings(const core::World& world) {
  const auto when = [](Stamp stamp) {
    return stamp.known() ? format_time(stamp.time) : "an unknown time";
  };
  std::vector<std::string> warnings;
  warnings.reserve(world.gaps.size());
  for (const auto& [kind, gap] : world.gaps) {
    warnings.push_back(
        fmt::format("the capture has a gap: it misses changes to {} objects from {} {}",
                    kind.second, when(gap.since), gap.until ? "to " + when(*gap.until) : "on"));
  }
  return warnings;
}

std::map<Incarnation, std::size_t> doubtful_descendants(const core::World& world) {
  const auto is_doubt = [](const std::string& note) { return note.starts_with(core::out_of_date); };
  std::map<Incarnation, std::size_t> counts;
  for (const core::Resource* resource : world.by_name() | std::views::values) {
    const auto& notes =
        resource->instance ? resource->instance->caveats : resource->recorded->notes;
    if (std::ranges::none_of(notes, is_doubt)) continue;
    std::set<const core::Resource*> seen;
    for (std::vector<core::Resource*> above = resource->parents; !above.empty();) {
      const core::Resource* ancestor = above.back();
      above.pop_back();
      if (!seen.insert(ancestor).second) continue;
      ++counts[ancestor->incarnation];
      above.insert(above.end(), ancestor->parents.begin(), ancestor->parents.end());
    }
  }
  return counts;
}

}  // namespace recount::incident
