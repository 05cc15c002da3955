#include "engine/core/deploy/unique_check.hpp"

#include <string>

#include <fmt/format.h>
#include <boost/unordered/unordered_flat_map.hpp>

#include "engine/core/state/kind_index.hpp"

namespace recount::core {
namespace {

void check_unique_index(const Replay& replay, const ResourcePool& pool, std::size_t index) {
  boost::unordered_flat_map<std::string, const Resource*> holders;
  pool.for_each([&](const Resource& resource) {
    const auto [holder, is_first] = holders.try_emplace(index_value(resource, index), &resource);
    if (is_first || holder->first.empty()) return;
    throw VersionError(fmt::format(
        "{}: {} and {} would both have {:?} in the unique index {:?}; let the running build change "
        "or remove one of them first",
        replay.journal().name(), to_string(holder->second->name), to_string(resource.name),
        holder->first, resource.machine->indexes[index].name));
  });
}

}  // namespace

void check_unique_indexes(const Replay& replay, const UniqueIndexes& earlier,
                          const std::set<const Definition*>& changed) {
  for (const auto& pool : replay.state_store().pools()) {
    const Definition* machine = pool->machine();
    for (std::size_t index = 0; machine != nullptr && index < machine->indexes.size(); ++index) {
      const detail::IndexType& type = machine->indexes[index];
      const bool is_new = !earlier.contains({pool->name(), std::string(type.name)});
      if (type.is_unique && (is_new || changed.contains(machine)))
        check_unique_index(replay, *pool, index);
    }
  }
}

}  // namespace recount::core
