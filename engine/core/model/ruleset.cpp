#include "engine/core/model/ruleset.hpp"

#include <algorithm>

#include <recount/detail/codec.hpp>

namespace recount::core {

// Journals store this hash, so its inputs must not change. It leaves out actions and guards, whose
// names depend on the compiler.
std::uint64_t hash_table(const Definition& machine, const detail::Schema& data,
                         std::string_view without) {
  std::string bytes;
  // The initial states come first in a definition.
  for (const detail::StateType& initial : machine.states.first(machine.regions)) {
    journal::put_bytes(bytes, initial.name);
  }
  for (const detail::RowType& row : machine.rows) {
    if (!without.empty() && row.event == without) continue;
    for (const std::string_view name : {row.from, row.event, row.to})
      journal::put_bytes(bytes, name);
  }
  return journal::hash(bytes + encode(data));
}

UniqueIndexes unique_indexes_of(const Rules& rules) {
  UniqueIndexes unique;
  for (const Definition* machine : rules.machines()) {
    for (const detail::IndexType& index : machine->indexes) {
      if (index.is_unique) unique.emplace(machine->name, index.name);
    }
  }
  return unique;
}

bool has_uptime_timer(const Rules& rules) {
  return std::ranges::any_of(rules.machines(), [](const Definition* machine) {
    return std::ranges::count(machine->counts_uptime, true) > 0;
  });
}

Ruleset Ruleset::of(const Rules& rules) {
  Ruleset ruleset;
  for (const Definition* definition : rules.machines()) {
    Machine machine{.name = std::string(definition->name),
                    .revision = definition->revision,
                    .table = hash_table(*definition, DataLayout::of(*definition).schema)};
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
    const Machine* theirs = other.find(ours.name);
    return theirs == nullptr ||
           (theirs->revision == ours.revision && theirs->profiles == ours.profiles);
  });
}

std::vector<std::string> Ruleset::changed_without_new_revision(const Ruleset& other) const {
  std::vector<std::string> changed;
  for (const Machine& ours : machines) {
    const Machine* theirs = other.find(ours.name);
    if (theirs != nullptr && theirs->revision == ours.revision && theirs->table != ours.table) {
      changed.push_back(ours.name);
    }
  }
  return changed;
}

const Ruleset::Machine* Ruleset::find(std::string_view name) const {
  const auto found = std::ranges::find(machines, name, &Machine::name);
  return found == machines.end() ? nullptr : &*found;
}

bool Ruleset::has(const Definition& machine) const {
  const Machine* stored = find(machine.name);
  return stored != nullptr && stored->revision == machine.revision &&
         stored->table == hash_table(machine, DataLayout::of(machine).schema) &&
         std::ranges::all_of(stored->profiles, [&](std::string_view profile) {
           return std::ranges::count(machine.profiles, profile, &Profile::name) > 0;
         });
}

Rules Ruleset::with_its_profiles(std::span<const Definition* const> definitions) const {
  Rules rules;
  for (const Definition* definition : definitions) rules.add(*definition);
  for (const Definition* definition : rules.machines()) {
    const Machine* stored = find(definition->name);
    for (const Profile& profile : definition->profiles) {
      if (stored != nullptr && std::ranges::count(stored->profiles, profile.name) > 0)
        rules.choose(profile.name);
    }
  }
  return rules;
}

Rules Ruleset::own_rules(const Rules& available, const MachineNames& excluded) const {
  std::set<const Definition*> same;
  for (const Definition* machine : available.machines()) {
    if (has(*machine) && !excluded.contains(machine->name)) same.insert(machine);
  }
  std::vector<const Definition*> usable;
  for (const Definition* machine : same) {
    const Rules with_descendants = Rules().add(*machine);
    if (std::ranges::all_of(with_descendants.machines(),
                            [&](const Definition* each) { return same.contains(each); }))
      usable.push_back(machine);
  }
  return with_its_profiles(usable).limit_threads(available.threads());
}

RulesetRecord RulesetRecord::decode(std::string_view payload) {
  RulesetRecord record;
  Decoder decoder(payload);
  decoder(record.ruleset);
  if (!decoder.reader.rest().empty()) decoder(record.host_rules.emplace());
  if (!decoder.reader.rest().empty()) decoder(record.unique_indexes);
  decoder.reader.expect_end();
  return record;
}

std::string RulesetRecord::encode() const {
  std::string bytes = recount::encode(ruleset);
  if (host_rules) bytes += recount::encode(*host_rules);
  if (host_rules && !unique_indexes.empty()) bytes += recount::encode(unique_indexes);
  return bytes;
}

}  // namespace recount::core
