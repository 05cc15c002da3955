#include "engine/incident/query/label_index.hpp"

#include <algorithm>
#include <numeric>

namespace recount::incident {

std::vector<std::size_t> LabelIndex::Scope::candidates(const LabelSelector& selector) const {
  // The lists of the requirement that the fewest members meet.
  std::optional<std::vector<const std::vector<std::size_t>*>> shortest;
  std::size_t count = members.size();
  for (const auto& [key, relation, values] : selector.requirements) {
    if (relation != "In") continue;
    std::vector<const std::vector<std::size_t>*> lists;
    std::size_t total = 0;
    for (const std::string& value : std::set(values.begin(), values.end())) {
      const auto found = by_label.find({key, value});
      if (found == by_label.end()) continue;
      lists.push_back(&found->second);
      total += found->second.size();
    }
    if (total >= count) continue;
    shortest = std::move(lists);
    count = total;
  }
  std::vector<std::size_t> positions(count);
  if (!shortest) {
    std::iota(positions.begin(), positions.end(), 0);
    return positions;
  }
  auto next = positions.begin();
  for (const auto* list : *shortest) next = std::ranges::copy(*list, next).out;
  std::ranges::sort(positions);
  return positions;
}

const LabelIndex::Scope& LabelIndex::scope_of(const ClusterView& cluster, std::string_view kind,
                                              const std::string& space) {
  const auto [entry, is_new] = scopes_.try_emplace(make_name(kind, space, ""));
  Scope& scope = entry->second;
  if (!is_new) return scope;
  for (const ResourceView& resource : cluster.list(kind, space)) {
    const Labels& labels = labels_of(resource);
    for (const auto& label : labels) scope.by_label[label].push_back(scope.members.size());
    scope.members.emplace_back(resource, &labels);
  }
  return scope;
}

std::vector<ResourceView> LabelIndex::select(const ClusterView& cluster, std::string_view kind,
                                             const std::string& space,
                                             const LabelSelector& selector) {
  const Scope& scope = scope_of(cluster, kind, space);
  std::vector<ResourceView> selected;
  for (const std::size_t position : scope.candidates(selector)) {
    const auto& [resource, labels] = scope.members[position];
    if (selector.matches(*labels)) selected.push_back(resource);
  }
  return selected;
}

const Labels& LabelIndex::labels_of(const ResourceView& resource) {
  const auto [entry, is_new] = by_digest_.try_emplace(resource.digest().labels);
  if (is_new) entry->second = read_labels(resource.raw_object()["metadata"]["labels"]);
  return entry->second;
}

}  // namespace recount::incident
