#include "engine/incident/query/status.hpp"

#include <algorithm>
#include <ranges>

#include <fmt/format.h>

#include "engine/core/replay/replay.hpp"
#include "engine/incident/query/caveats.hpp"

namespace recount::incident {
namespace {

using core::Resource;

ResourceStatus describe(const Resource& resource, const core::StateStore& state_store,
                        std::size_t depth) {
  ResourceStatus status{.name = resource.name,
                        .uid = resource.uid(),
                        .machine = state_store.pool_of(resource).name(),
                        .depth = depth,
                        .derived = state_store.status_of(resource)};
  if (resource.reported() != nullptr) {
    status.reported = *resource.reported();
    std::ranges::sort(status.reported->conditions, {}, &Condition::type);
  }
  return status;
}

std::size_t depth_of(const Resource* resource) {
  constexpr std::size_t deep_enough = 16;
  std::size_t depth = 0;
  for (; !resource->parents().empty() && depth < deep_enough; ++depth)
    resource = resource->parents().front();
  return depth;
}

std::vector<ResourceStatus> descendants_of(const Resource& ancestor, const core::Replay& replay) {
  std::vector<ResourceStatus> descendants;
  std::set<Incarnation> seen;
  for (std::vector<std::pair<const Resource*, std::size_t>> stack{{&ancestor, 0}};
       !stack.empty();) {
    const auto [resource, depth] = stack.back();
    stack.pop_back();
    if (!seen.insert(resource->incarnation).second) continue;
    if (depth > 0) descendants.push_back(describe(*resource, replay.state_store(), depth));
    for (const Incarnation child : resource->children() | std::views::keys | std::views::reverse) {
      stack.emplace_back(replay.state_store().find(child), depth + 1);
    }
  }
  return descendants;
}

}  // namespace

StatusAnswer status_at(const journal::Journal& journal, const Rules& rules,
                       const Selection& selection, const Moment& moment,
                       std::span<const Detailer> detailers) {
  core::Replay replay(journal, rules);
  go_to(replay, moment);

  StatusAnswer answer{.moment = moment, .warnings = CaptureGaps(replay.state_store()).warnings()};
  answer.is_estimated = is_estimated(journal, moment);
  const std::map<Incarnation, std::size_t> doubts = doubtful_descendants(replay.state_store());
  std::set<Name> selected;
  for (const Resource* resource : replay.state_store().sorted_by_name()) {
    const Name& name = resource->name;
    if (!selection.includes(name)) continue;
    selected.insert(name);
    answer.resources.push_back(describe(*resource, replay.state_store(), depth_of(resource)));
    const auto detailer = std::ranges::find(detailers, resource->machine, &Detailer::machine);
    if (detailer != detailers.end())
      answer.resources.back().detail =
          detailer->detail(resource->instance->data(), {rules, moment.time});
    if (const auto doubt = doubts.find(resource->incarnation); doubt != doubts.end()) {
      answer.resources.back().derived.notes.push_back(fmt::format(
          "{} of what it owns may be out of date, and so may its counts", doubt->second));
    }
  }
  if (moment.is_beyond_end)
    warn_of_unfired_timers(replay.state_store(), selection, answer.warnings);
  selection.check_unambiguous(selected);
  if (selected.empty() && !selection.is_everything()) {
    const std::set<Name> names = all_resource_names(journal);
    selection.check_known(names, journal.base());
    if (auto hint = selection.why_empty(names)) answer.warnings.push_back(std::move(*hint));
  }
  if (selected.size() == 1 && selection.has_name()) {
    answer.descendants = descendants_of(*replay.state_store().find(*selected.begin()), replay);
  }
  return answer;
}

}  // namespace recount::incident
