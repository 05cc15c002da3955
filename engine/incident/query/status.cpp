#include "engine/incident/query/status.hpp"

#include <algorithm>
#include <ranges>

#include <fmt/format.h>

#include "engine/core/replay/history_reader.hpp"
#include "engine/incident/health/stored_health.hpp"
#include "engine/incident/query/caveats.hpp"
#include "engine/incident/query/cluster_view.hpp"
#include "engine/incident/query/resources_by_scope.hpp"

namespace recount::incident {
namespace {

using core::ResourceState;

ResourceStatus describe(const ResourceState& resource, std::size_t depth) {
  ResourceStatus status{.name = resource.name(),
                        .uid = resource.uid(),
                        .machine = resource.machine_name(),
                        .depth = depth,
                        .derived = resource.derived()};
  if (resource.reported() != nullptr) {
    status.reported = *resource.reported();
    std::ranges::sort(status.reported->conditions, {}, &Condition::type);
  }
  return status;
}

std::size_t depth_of(const ResourceState& resource) {
  constexpr std::size_t max_depth = 16;
  std::size_t depth = 0;
  for (auto parent = resource.first_parent(); parent && depth < max_depth;
       parent = parent->first_parent())
    ++depth;
  return depth;
}

std::vector<ResourceStatus> descendants_of(const ResourceState& ancestor) {
  std::vector<ResourceStatus> descendants;
  std::set<Incarnation> visited;
  for (std::vector<std::pair<ResourceState, std::size_t>> stack{{ancestor, 0}}; !stack.empty();) {
    const auto [resource, depth] = stack.back();
    stack.pop_back();
    if (!visited.insert(resource.incarnation()).second) continue;
    if (depth > 0) descendants.push_back(describe(resource, depth));
    const std::vector<ResourceState> children = resource.children();
    for (const ResourceState& child : children | std::views::reverse)
      stack.emplace_back(child, depth + 1);
  }
  return descendants;
}

// Gives each resource of the generic machine the health of its stored object.
void add_observed_health(const core::HistoryReader& reader, const KindCatalog& kinds,
                         std::vector<ResourceStatus>& statuses) {
  std::vector<ResourceState> resources;
  std::vector<ResourceStatus*> owners;
  for (ResourceStatus& status : statuses) {
    const auto resource =
        status.machine == generic_machine ? reader.find(status.name) : std::nullopt;
    if (!resource || !has_observed_health(*resource)) continue;
    resources.push_back(*resource);
    owners.push_back(&status);
  }
  std::map<Name, bool> unschedulable;
  const std::map<Incarnation, ObservedHealth> latest =
      latest_health(reader, kinds, resources, [&](const Name& name, capture::Json object) {
        unschedulable[name] = object["spec"]["unschedulable"].is_true();
      });
  for (std::size_t index = 0; ResourceStatus * status : owners) {
    status->is_unschedulable = unschedulable[status->name];
    status->derived =
        with_health(std::move(status->derived), latest.at(resources[index++].incarnation()));
  }
}

// Applies each detailer's `refine` to the resources of its machine.
void refine_statuses(const core::HistoryReader& reader, const KindCatalog& kinds,
                     std::span<const Detailer> detailers, StatusAnswer& answer) {
  std::vector<std::tuple<ResourceStatus*, ResourceState, const Detailer*>> refined;
  bool reads_objects = false;
  for (auto* statuses : {&answer.resources, &answer.descendants}) {
    for (ResourceStatus& status : *statuses) {
      const auto detailer = std::ranges::find_if(
          detailers, [&](const Detailer& one) { return one.machine->name == status.machine; });
      if (detailer == detailers.end() || detailer->refine == nullptr) continue;
      const auto resource = reader.find(status.name);
      if (!resource || resource->origin() == Origin::driven ||
          resource->machine() != detailer->machine)
        continue;
      refined.emplace_back(&status, *resource, &*detailer);
      reads_objects |= detailer->reads_objects;
    }
  }
  if (refined.empty()) return;
  const ObjectArchive archive(reader.journal(), reads_objects ? reader.position() : Sequence::none);
  const ClusterView cluster(reader, archive, kinds);
  for (const auto& [status, resource, detailer] : refined)
    detailer->refine(ResourceView(cluster, resource), status->derived);
}

}  // namespace

StatusAnswer status_at(const journal::Journal& journal, const Rules& rules,
                       const Selection& selection, const Moment& moment,
                       std::span<const Detailer> detailers) {
  core::HistoryReader reader(journal, rules);
  seek_to(reader, moment);

  const CaptureGaps gaps(reader, moment);
  StatusAnswer answer{.moment = moment, .unread = gaps.unread_kinds(), .warnings = gaps.warnings()};
  answer.is_estimated = is_estimated(journal, moment);
  const std::map<Incarnation, std::size_t> stale_counts = count_stale_descendants(reader);
  std::set<Name> selected;
  const std::vector<ResourceState> resources = ResourcesByScope(reader).selected(selection);
  answer.resources.reserve(resources.size());
  for (const ResourceState& resource : resources) {
    add_sample(selected, resource.name());
    answer.resources.push_back(describe(resource, depth_of(resource)));
    const auto detailer = std::ranges::find(detailers, resource.machine(), &Detailer::machine);
    if (detailer != detailers.end())
      answer.resources.back().detail =
          detailer->detail(resource.data(), {rules, moment.time, resource});
    if (const auto stale = stale_counts.find(resource.incarnation()); stale != stale_counts.end()) {
      answer.resources.back().derived.notes.push_back(fmt::format(
          "{} of what it owns may be out of date, and so may its counts", stale->second));
    }
  }
  if (moment.is_beyond_end) warn_of_unfired_timers(reader, selection, answer.warnings);
  selection.check_unambiguous(selected);
  if (selected.empty() && !selection.is_everything()) {
    const std::set<Name> names = all_resource_names(journal);
    selection.check_known(names, journal);
    if (auto hint = selection.empty_result_hint(names)) answer.warnings.push_back(std::move(*hint));
  }
  if (resources.size() == 1 && selection.has_name())
    answer.descendants = descendants_of(resources.front());
  add_observed_health(reader, selection.kinds(), answer.resources);
  add_observed_health(reader, selection.kinds(), answer.descendants);
  refine_statuses(reader, selection.kinds(), detailers, answer);
  return answer;
}

}  // namespace recount::incident
