#include "engine/incident/caveats.hpp"

#include <algorithm>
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
  const auto is_doubt = [&](const core::Cell& cell) {
    return cell.sort == core::Cell::Sort::note &&
           world.texts[cell.name].starts_with(core::out_of_date);
  };
  std::map<Incarnation, std::size_t> counts;
  for (const core::Resource* resource : world.by_age()) {
    if (resource->parents().empty() ||
        std::ranges::none_of(world.sheet_of(*resource).cells, is_doubt))
      continue;
    std::set<const core::Resource*> seen;
    for (std::vector above(resource->parents().begin(), resource->parents().end());
         !above.empty();) {
      const core::Resource* ancestor = above.back();
      above.pop_back();
      if (!seen.insert(ancestor).second) continue;
      ++counts[ancestor->incarnation];
      above.insert(above.end(), ancestor->parents().begin(), ancestor->parents().end());
    }
  }
  return counts;
}

}  // namespace recount::incident
