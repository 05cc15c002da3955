#include "engine/core/state/state_store.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <limits>
#include <utility>

#include <recount/error.hpp>

#include "engine/core/model/string_hash.hpp"
#include "engine/core/state/data_checksum.hpp"

namespace recount::core {
namespace {

// With this out of line, `forget_checksum` needs no stack frame.
[[gnu::noinline]] void grow_and_add(std::vector<Resource*>& list, Resource& resource) {
  list.push_back(&resource);
}

void copy_first_parent(Resource& child) {
  const auto& parents = child.relations().parents;
  child.parent_count = static_cast<std::uint32_t>(parents.size());
  child.first_parent = parents.empty() ? nullptr : parents.front();
}

}  // namespace

detail::Children Relations::sorted_children() const {
  detail::Children sorted(children.begin(), children.end());
  std::ranges::sort(sorted, {}, &detail::Children::value_type::first);
  return sorted;
}

std::size_t StateStore::ByName::hash(const Name& name) {
  const StringHash of;
  return of(name.name) + 3 * of(name.space) + 5 * of(name.kind);
}

Resource* StateStore::find(const Name& name) const {
  const auto found = by_name_.find(name);
  return found == by_name_.end() ? nullptr : *found;
}

std::vector<Resource*> StateStore::sorted_by_name() const {
  std::vector<Resource*> all(by_name_.begin(), by_name_.end());
  std::ranges::sort(all, {}, &Resource::name);
  return all;
}

// Reads the pools rather than the index, because the pools are nearly in this order already. They
// often hold a few sorted runs, on which a merge sort is faster than a quicksort.
std::vector<Resource*> StateStore::sorted_by_incarnation() const {
  std::vector<std::pair<Incarnation, Resource*>> keyed;
  keyed.reserve(size());
  for (const auto& pool : pools_) {
    pool->for_each(
        [&](Resource& resource) { keyed.emplace_back(resource.incarnation, &resource); });
  }
  if (!std::ranges::is_sorted(keyed)) std::ranges::stable_sort(keyed);
  std::vector<Resource*> all(keyed.size());
  std::ranges::transform(keyed, all.begin(), [](const auto& entry) { return entry.second; });
  return all;
}

const ResourcePool* StateStore::pool_of(const Definition& machine) const {
  const auto found = std::ranges::find(pools_, &machine, &ResourcePool::machine);
  return found == pools_.end() ? nullptr : found->get();
}

ResourcePool& StateStore::pool(std::string_view name, const Definition* machine) {
  for (const auto& pool : pools_) {
    if (machine != nullptr ? pool->machine() == machine : pool->name() == name) return *pool;
  }
  if (pools_.size() > std::numeric_limits<std::uint16_t>::max())
    throw DamageError("it has too many machines");
  const auto number = static_cast<std::uint16_t>(pools_.size());
  return *pools_.emplace_back(
      std::make_unique<ResourcePool>(std::string(name), machine, number, strings));
}

PackedStatus StateStore::packed_status_of(const Resource& resource) const {
  if (const auto& recorded = resource.relations().recorded) return *recorded;
  const detail::Instance& instance = *resource.instance;
  PackedStatus packed{.states = std::vector<StringId>(resource.machine->regions),
                      .header = instance.header,
                      .entries = {instance.entries.span().begin(), instance.entries.span().end()}};
  for (detail::StateSet rest = instance.states; rest != 0; rest &= rest - 1) {
    const auto state = static_cast<std::size_t>(std::countr_zero(rest));
    packed.states[resource.machine->states[state].region] = pool_of(resource).state(state);
  }
  return packed;
}

bool StateStore::insert(Resource& resource) {
  if (by_incarnation_.contains(resource.incarnation) || !by_name_.insert(&resource).second)
    return false;
  by_incarnation_.emplace(resource.incarnation, &resource);
  resource.is_present = true;
  if (size() > cache_.size()) reserve(size());
  cache_entry(resource.incarnation) = {resource.incarnation, &resource};
  reschedule(resource);
  if (keeps_checksums_ && resource.origin == Origin::driven && resource.machine != nullptr)
    forget_checksum(resource);
  if (!observers_.empty()) tell_observers(&StateObserver::on_insert, resource);
  return true;
}

void StateStore::extract(Resource& resource) {
  if (!observers_.empty()) tell_observers(&StateObserver::on_extract, resource);
  note_changed(resource);
  deadlines_.schedule(resource, Time::max());
  by_name_.erase(&resource);
  by_incarnation_.erase(resource.incarnation);
  if (CacheEntry& cached = cache_entry(resource.incarnation); cached.resource == &resource)
    cached = {};
  resource.is_present = false;
}

void StateStore::add_observer(std::weak_ptr<StateObserver> observer) const {
  std::erase_if(observers_, [](const auto& other) { return other.expired(); });
  observers_.push_back(std::move(observer));
}

void StateStore::tell_observers(void (StateObserver::*call)(const Resource&),
                                const Resource& resource) const {
  std::erase_if(observers_, [&](const std::weak_ptr<StateObserver>& weak) {
    const std::shared_ptr<StateObserver> observer = weak.lock();
    if (observer) (*observer.*call)(resource);
    return !observer;
  });
}

void StateStore::reserve(std::size_t resources) {
  by_incarnation_.reserve(resources);
  by_name_.reserve(resources);
  reserve_cache(resources);
}

void StateStore::reserve_cache(std::size_t incarnations) {
  if (incarnations <= cache_.size()) return;
  cache_.assign(std::bit_ceil(incarnations), {});
  for (const auto& [incarnation, resource] : by_incarnation_)
    cache_entry(incarnation) = {incarnation, resource};
}

std::vector<Link> StateStore::exchange_links(Resource& child, std::vector<Link> links) {
  if (links.empty() && child.links().empty()) return {};
  for (const Link& link : child.links()) {
    if (link.parent != Incarnation::none) continue;
    const auto linked = linked_by_name_.find(link.name);
    if (linked == linked_by_name_.end()) continue;
    linked->second.erase(child.incarnation);
    if (linked->second.empty()) linked_by_name_.erase(linked);
  }
  for (const Link& link : links) {
    if (link.parent == Incarnation::none) linked_by_name_[link.name].insert(child.incarnation);
  }
  return std::exchange(child.mutable_relations().links, std::move(links));
}

Resource* StateStore::resolve(const Link& link) const {
  if (link.parent != Incarnation::none) return find(link.parent);
  Resource* named = find(link.name);
  const bool uid_differs =
      named != nullptr && !named->uid().empty() && !link.uid.empty() && named->uid() != link.uid;
  return uid_differs ? nullptr : named;
}

std::vector<Resource*> StateStore::children_linked_to(const Resource& parent) const {
  std::vector<Resource*> children;
  const auto linked = linked_by_name_.find(parent.name);
  if (linked == linked_by_name_.end()) return children;
  const auto resolves_to_parent = [&](const Link& link) { return resolve(link) == &parent; };
  for (const Incarnation incarnation : linked->second) {
    Resource* child = find(incarnation);
    if (std::ranges::any_of(child->links(), resolves_to_parent)) children.push_back(child);
  }
  return children;
}

void StateStore::attach(Resource& child, Resource& parent) {
  parent.mutable_relations().children.emplace(child.incarnation, &child);
  auto& parents = child.mutable_relations().parents;
  parents.insert(std::ranges::lower_bound(parents, parent.incarnation, {}, &Resource::incarnation),
                 &parent);
  copy_first_parent(child);
}

void StateStore::detach(Resource& child, Resource& parent) {
  parent.mutable_relations().children.erase(child.incarnation);
  auto& parents = child.mutable_relations().parents;
  parents.erase(std::remove(parents.begin(), parents.end(), &parent), parents.end());
  copy_first_parent(child);
}

bool StateStore::would_close_cycle(const Resource& child, const Resource& parent) {
  if (child.child_count() == 0) return &child == &parent;
  std::set<const Resource*> seen;
  for (std::vector<const Resource*> ancestors{&parent}; !ancestors.empty();) {
    const Resource* ancestor = ancestors.back();
    ancestors.pop_back();
    if (ancestor == &child) return true;
    if (!seen.insert(ancestor).second) continue;
    ancestors.insert(ancestors.end(), ancestor->parents().begin(), ancestor->parents().end());
  }
  return false;
}

void StateStore::reschedule_timers(Resource& resource) {
  Time earliest = Time::max();
  for (std::size_t index = 0; const auto& [deadline, has_fired] : resource.instance->timers()) {
    if (deadline && !has_fired && !pool_of(resource).is_new_timer(index))
      earliest = std::min(earliest, *deadline);
    ++index;
  }
  deadlines_.schedule(resource, earliest);
}

void StateStore::start_checksums() {
  keeps_checksums_ = true;
  unhashed_.clear();
  Encoder scratch;
  for (const auto& pool : pools_) {
    pool->checksum = 0;
    pool->has_changed = false;
    if (pool->machine() == nullptr) continue;
    pool->for_each([&](Resource& resource) {
      resource.checksum = 0;
      add_checksums(std::array{&resource}, pools_, scratch);
    });
  }
}

// The resource must be driven, and have a machine.
[[gnu::flatten]] void StateStore::forget_checksum(Resource& resource) {
  ResourcePool& pool = *pools_[resource.pool];
  pool.checksum -= std::exchange(resource.checksum, 0);
  pool.has_changed = true;
  if (unhashed_.size() == unhashed_.capacity()) [[unlikely]]
    return grow_and_add(unhashed_, resource);
  unhashed_.push_back(&resource);
}

void StateStore::update_checksums(Encoder& scratch) {
  add_checksums(unhashed_, pools_, scratch);
  unhashed_.clear();
}

// A new timer that the replay has set is stopped, so that it starts when the new rules take effect.
void StateStore::set_earlier_revision(const Definition& machine,
                                      std::unique_ptr<const EarlierRevision> how) {
  ResourcePool& its_pool = pool(machine.name, &machine);
  its_pool.for_each([&](Resource& resource) {
    for (std::size_t timer = 0; timer < machine.timers.size(); ++timer) {
      if (its_pool.is_new_timer(timer)) resource.instance->timers()[timer] = {};
    }
  });
  its_pool.earlier_revision = std::move(how);
}

// A sweep visits every resource. So wait until there are at least as many new strings as resources,
// which keeps the cost for each new string constant.
void StateStore::sweep_unused_strings() {
  constexpr std::size_t slack = 1000;
  if (strings.size() < 2 * strings_after_sweep_ + size() + slack || pin_.use_count() > 1) return;
  std::vector<bool> used = strings.pinned();
  const auto mark_used = [&](StringId id) { used[static_cast<std::size_t>(id)] = true; };
  const auto mark_status = [&](const StatusHeader& header, std::span<const StatusEntry> entries) {
    for (const StringId id : {header.reason, header.message}) mark_used(id);
    for (const StatusEntry& entry : entries) {
      for (const StringId id : {entry.name, entry.reason, entry.message}) mark_used(id);
    }
  };
  for (const auto& pool : pools_) {
    pool->for_each([&](const Resource& resource) {
      if (const auto& recorded = resource.relations().recorded)
        mark_status(recorded->header, recorded->entries);
      if (resource.instance == nullptr) return;
      mark_status(resource.instance->header, resource.instance->entries.span());
      mark_used(resource.instance->engine_notes);
    });
  }
  strings.sweep(used);
  strings_after_sweep_ = strings.size();
}

}  // namespace recount::core
