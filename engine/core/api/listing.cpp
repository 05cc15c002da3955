#include "engine/core/api/listing.hpp"

#include <algorithm>

#include <fmt/format.h>

namespace recount::core {
namespace {

// Returns the set that holds the named state, or the set of all states if the name is empty.
detail::StateSet states_named(const Definition& machine, const std::string& name) {
  if (name.empty()) return ~detail::StateSet{0};
  const auto found = std::ranges::find(machine.states, name, &detail::StateType::name);
  if (found != machine.states.end()) return detail::StateSet{1} << (found - machine.states.begin());
  std::vector<std::string_view> choices;
  for (const detail::StateType& state : machine.states) choices.push_back(state.name);
  throw UsageError(fmt::format("{} has no state \"{}\"; it has: {}", machine.name, name,
                               fmt::join(choices, ", ")));
}

bool matches_condition(const Resource& resource, const Filter& filter, const StringPool& strings) {
  if (filter.condition.empty()) return true;
  for (const StatusEntry& entry : resource.instance->entries.span()) {
    if (entry.category == StatusEntry::Category::condition &&
        strings[entry.name] == filter.condition)
      return entry.status == filter.status;
  }
  return filter.status == Truth::unknown;
}

bool matches_name(const Name& name, const Filter& filter) {
  return (filter.name.empty() || name.name == filter.name) &&
         (!filter.space || name.space == *filter.space) && is_of_kind(name, filter.kind);
}

}  // namespace

void ResourceLister::collect_one(const Resource& resource) const {
  detail::ErasedView view{.ref = ref_to(*engine_, resource),
                          .name = resource.name,
                          .version = resource.version,
                          .created = resource.created,
                          .status = state_store_->status_of(resource),
                          .data = resource.instance->data(),
                          .summary = resource.instance->summary()};
  (*collect_)(view);
}

void ResourceLister::collect_matching(const Definition& machine, const Filter& filter) const {
  const detail::StateSet states = states_named(machine, filter.state);
  std::vector<const Resource*> found;
  const auto consider = [&](const Resource& resource) {
    if (resource.machine == &machine && (resource.instance->states & states) != 0 &&
        matches_condition(resource, filter, state_store_->strings) &&
        matches_name(resource.name, filter)) {
      found.push_back(&resource);
    }
  };
  if (filter.kind.find('/') != std::string::npos && filter.space && !filter.name.empty()) {
    if (const Resource* named =
            state_store_->find(make_name(filter.kind, *filter.space, filter.name)))
      consider(*named);
  } else if (const ResourcePool* pool = state_store_->pool_of(machine)) {
    pool->for_each(consider);
  }
  std::ranges::sort(found, {}, &Resource::name);
  for (const Resource* resource : found) collect_one(*resource);
}

}  // namespace recount::core
