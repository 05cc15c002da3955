#include "engine/incident/query/caveats.hpp"

#include <algorithm>
#include <iterator>
#include <ranges>
#include <set>

#include <fmt/format.h>

namespace recount::incident {

void CaptureGaps::update(const core::HistoryReader& reader) {
  for (const auto& [kind, gap] : reader.latest_gaps()) {
    const auto [latest, is_first] = latest_.try_emplace(kind);
    if (is_first || entries_[latest->second].gap.since != gap.since) {
      latest->second = entries_.size();
      entries_.emplace_back();
    }
    entries_[latest->second] = {kind, gap};
  }
}

std::vector<std::string> CaptureGaps::warnings() const {
  constexpr std::size_t max_warnings = 10;
  const auto when = [](Stamp stamp) {
    return stamp.known() ? format_time(stamp.time) : "an unknown time";
  };
  const auto end_of = [](const core::CoverageGap& gap) {
    return gap.until ? gap.until->time : Time::max();
  };
  std::vector<Entry> entries = entries_;
  std::ranges::stable_sort(entries, {}, [](const Entry& entry) { return entry.gap.since.time; });
  std::vector<std::pair<core::CoverageGap, std::set<std::string>>> outages;
  for (const auto& [kind, gap] : entries) {
    // A gap that never ends is not merged with gaps that do end, or it would absorb all later gaps.
    if (outages.empty() || gap.since.time > end_of(outages.back().first) ||
        gap.until.has_value() != outages.back().first.until.has_value()) {
      outages.emplace_back().first = gap;
    }
    if (end_of(gap) > end_of(outages.back().first)) outages.back().first.until = gap.until;
    outages.back().second.insert(kind.kind);
  }
  std::vector<std::string> warnings;
  const std::size_t earlier = outages.size() - std::min(outages.size(), max_warnings);
  if (earlier > 0) warnings.push_back(fmt::format("the capture has {} earlier gaps", earlier));
  for (const auto& [gap, kinds] : outages | std::views::drop(earlier)) {
    warnings.push_back(fmt::format(
        "the capture has a gap: it misses changes to {} objects from {} {}", fmt::join(kinds, ", "),
        when(gap.since), gap.until ? "to " + when(*gap.until) : "on"));
  }
  return warnings;
}

void warn_of_unfired_timers(const core::HistoryReader& reader, const Selection& selection,
                            std::vector<std::string>& warnings) {
  std::set<std::string> missing_machines;
  for (const core::ResourceState& resource : reader.resources_by_incarnation()) {
    if (resource.machine() == nullptr && selection.includes(resource.name()))
      missing_machines.insert(resource.machine_name());
  }
  if (missing_machines.empty()) return;
  warnings.push_back(fmt::format(
      "no timer was fired for {}: that needs the machine, and not only what it recorded",
      fmt::join(missing_machines, ", ")));
}

std::map<Incarnation, std::size_t> count_stale_descendants(const core::HistoryReader& reader) {
  std::map<Incarnation, std::size_t> counts;
  for (const core::ResourceState& resource : reader.resources_by_incarnation()) {
    if (!resource.first_parent() || !resource.has_stale_note()) continue;
    std::set<Incarnation> visited;
    for (std::vector<core::ResourceState> pending = resource.parents(); !pending.empty();) {
      const core::ResourceState ancestor = pending.back();
      pending.pop_back();
      if (!visited.insert(ancestor.incarnation()).second) continue;
      ++counts[ancestor.incarnation()];
      std::ranges::copy(ancestor.parents(), std::back_inserter(pending));
    }
  }
  return counts;
}

}  // namespace recount::incident
