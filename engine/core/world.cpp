#include "engine/core/world.hpp"

#include <algorithm>
#include <utility>

namespace recount::core {

Resource* World::find(const Name& name) const {
  const auto found = named_.find(name);
  return found == named_.end() ? nullptr : found->second;
}

std::vector<std::pair<std::string, std::string>> World::kinds_of(const Definition& machine) const {
  const auto found = kinds_.find(&machine);
  if (found == kinds_.end()) return {};
  return {found->second.begin(), found->second.end()};
}

Resource& World::insert(std::unique_ptr<Resource> resource) {
  Resource& inserted = *resource;
  resources_.emplace(inserted.incarnation, std::move(resource));
  named_.emplace(inserted.name, &inserted);
  kinds_[inserted.machine].insert({inserted.name.group, inserted.name.kind});
  requeue(inserted);
  return inserted;
}

std::unique_ptr<Resource> World::extract(Resource& resource) {
  queue(resource, std::nullopt);
  named_.erase(resource.name);
  std::unique_ptr<Resource> extracted = std::move(resources_.at(resource.incarnation));
  resources_.erase(extracted->incarnation);
  return extracted;
}

std::vector<Link> World::exchange_links(Resource& child, std::vector<Link> links) {
  for (const Link& link : child.links) {
    const auto linked = linked_by_name_.find(link.name);
    if (linked == linked_by_name_.end()) continue;
    linked->second.erase(child.incarnation);
    if (linked->second.empty()) linked_by_name_.erase(linked);
  }
  for (const Link& link : links) {
    if (link.parent == Incarnation::none) linked_by_name_[link.name].insert(child.incarnation);
  }
  return std::exchange(child.links, std::move(links));
}

Resource* World::resolve(const Link& link) const {
  if (link.parent != Incarnation::none) return find(link.parent);
  Resource* named = find(link.name);
  const bool namesake =
      named != nullptr && !named->uid.empty() && !link.uid.empty() && named->uid != link.uid;
  return namesake ? nullptr : named;
}

std::vector<Resource*> World::awaiting(const Resource& parent) const {
  std::vector<Resource*> children;
  const auto linked = linked_by_name_.find(parent.name);
  if (linked == linked_by_name_.end()) return children;
  const auto leads_here = [&](const Link& link) { return resolve(link) == &parent; };
  for (const Incarnation incarnation : linked->second) {
    Resource* child = find(incarnation);
    if (std::ranges::any_of(child->links, leads_here)) children.push_back(child);
  }
  return children;
}

void World::attach(Resource& child, Resource& parent) {
  parent.children.emplace(child.incarnation, &child);
  child.parents.insert(
      std::ranges::lower_bound(child.parents, parent.incarnation, {}, &Resource::incarnation),
      &parent);
}

void World::detach(Resource& child, Resource& parent) {
  parent.children.erase(child.incarnation);
  std::erase(child.parents, &parent);
}

bool World::would_close_cycle(const Resource& child, const Resource& parent) {
  if (child.children.empty()) return &child == &parent;
  std::set<const Resource*> seen;
  for (std::vector<const Resource*> ancestors{&parent}; !ancestors.empty();) {
    const Resource* ancestor = ancestors.back();
    ancestors.pop_back();
    if (ancestor == &child) return true;
    if (!seen.insert(ancestor).second) continue;
    ancestors.insert(ancestors.end(), ancestor->parents.begin(), ancestor->parents.end());
  }
  return false;
}

void World::requeue(Resource& resource) {
  if (resource.machine == nullptr || resource.machine->timers.empty()) return;
  std::optional<Time> earliest;
  for (const auto& [deadline, spent] : resource.instance->timers()) {
    if (deadline && !spent && (!earliest || *deadline < *earliest)) earliest = deadline;
  }
  queue(resource, earliest);
}

void World::queue(Resource& resource, std::optional<Time> deadline) {
  if (deadline == resource.queued) return;
  if (resource.queued) deadlines_.erase({*resource.queued, resource.incarnation});
  if (deadline) deadlines_.insert({*deadline, resource.incarnation});
  resource.queued = deadline;
}

}  // namespace recount::core
