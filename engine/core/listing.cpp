#include "engine/core/listing.hpp"

#include <algorithm>
#include <ranges>

#include <fmt/format.h>

namespace recount::core {
namespace {

// All of them, if none is named.
detail::StateSet states_named(const Definition& machine, const std::string& name) {
  if (name.empty()) return ~detail::StateSet{0};
  const auto found = std::ranges::find(machine.states, name, &detail::StateType::name);
  if (found != machine.states.end()) return detail::StateSet{1} << (found - machine.states.begin());
  std::vector<std::string_view> choices;
  for (const detail::StateType& state : machine.states) choices.push_back(state.name);
  throw UsageError(fmt::format("{} has no state \"{}\"; it has: {}", machine.name, name,
                               fmt::join(choices, ", ")));
}

bool has_condition(const Status& status, const Filter& filter) {
  if (filter.condition.empty()) return true;
  const Condition* condition = status.condition(filter.condition);
  return (condition != nullptr ? condition->status : Truth::unknown) == filter.status;
}

// The names that can match are together, from `first` on.
bool is_within(const Name& name, const Name& first, const Filter& filter) {
  if (name.group != first.group || name.kind != first.kind) return false;
  return !filter.space ||
         (name.space == first.space && (filter.name.empty() || name.name == first.name));
}

}  // namespace

void Listing::show(const Resource& resource, Status status) const {
  detail::Seen seen{.ref = ref_to(*engine_, resource),
                    .name = resource.name,
                    .version = resource.version,
                    .created = resource.created.time,
                    .status = std::move(status),
                    .data = resource.instance->data(),
                    .summary = resource.instance->summary()};
  (*collect_)(seen);
}

void Listing::show_all(const World& world, const Definition& machine, const Filter& filter) const {
  const detail::StateSet states = states_named(machine, filter.state);
  for (const auto& [group, kind] : world.kinds_of(machine)) {
    if (!is_of_kind({group, kind}, filter.kind)) continue;
    const Name first{group, kind, filter.space.value_or(""), filter.space ? filter.name : ""};
    for (const auto& [name, resource] :
         std::ranges::subrange(world.by_name().lower_bound(first), world.by_name().end())) {
      if (!is_within(name, first, filter)) break;
      if (resource->machine != &machine || (resource->instance->states & states) == 0 ||
          (!filter.name.empty() && name.name != filter.name)) {
        continue;
      }
      Status status = status_of(*resource, *rules_);
      if (has_condition(status, filter)) show(*resource, std::move(status));
    }
  }
}

}  // namespace recount::core
