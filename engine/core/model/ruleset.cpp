#include "engine/core/model/ruleset.hpp"

#include <algorithm>

#include <recount/detail/codec.hpp>

namespace recount::core {
namespace {

// Journals store this hash, so its inputs must not change. It leaves out actions and guards, whose
// names depend on the compiler.
std::uint64_t hash_table(const Definition& machine) {
  std::string bytes;
  // The initial states come first in a definition.
  for (const detail::StateType& initial : machine.states.first(machine.regions)) {
    journal::put_bytes(bytes, initial.name);
  }
  for (const detail::RowType& row : machine.rows) {
    for (const std::string_view name : {row.from, row.event, row.to})
      journal::put_bytes(bytes, name);
  }
  return journal::hash(bytes + encode(machine.data_schema(machine.data_version)));
}

const Ruleset::Machine* find_same_name(const Ruleset& ruleset, const Ruleset::Machine& machine) {
  const auto found = std::ranges::find(ruleset.machines, machine.name, &Ruleset::Machine::name);
  return found == ruleset.machines.end() ? nullptr : &*found;
}

}  // namespace

Ruleset Ruleset::of(const Rules& rules) {
  Ruleset ruleset;
  for (const Definition* definition : rules.machines()) {
    Machine machine{.name = std::string(definition->name),
                    .revision = definition->revision,
                    .table = hash_table(*definition)};
    for (const Profile& profile : definition->profiles) {
      if (!profile.is_default && rules.has_chosen(profile.name))
        machine.profiles.emplace_back(profile.name);
    }
    std::ranges::sort(machine.profiles);
    ruleset.machines.push_back(std::move(machine));
  }
  return ruleset;
}

bool Ruleset::agrees_with(const Ruleset& other) const {
  return std::ranges::all_of(machines, [&](const Machine& ours) {
    const Machine* theirs = find_same_name(other, ours);
    return theirs == nullptr ||
           (theirs->revision == ours.revision && theirs->profiles == ours.profiles);
  });
}

std::vector<std::string> Ruleset::changed_without_new_revision(const Ruleset& other) const {
  std::vector<std::string> changed;
  for (const Machine& ours : machines) {
    const Machine* theirs = find_same_name(other, ours);
    if (theirs != nullptr && theirs->revision == ours.revision && theirs->table != ours.table) {
      changed.push_back(ours.name);
    }
  }
  return changed;
}

}  // namespace recount::core
