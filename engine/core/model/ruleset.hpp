#pragma once

// The stored description of the rules that a journal was written under.

#include <cstdint>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <recount/fields.hpp>
#include <recount/rules.hpp>

#include "engine/core/model/erasure.hpp"
#include "engine/core/model/machine_layout.hpp"

namespace recount::core {

// The machine and the name of each unique index.
using UniqueIndexes = std::set<std::pair<std::string, std::string>>;
[[nodiscard]] UniqueIndexes unique_indexes_of(const Rules& rules);
[[nodiscard]] bool has_uptime_timer(const Rules& rules);

// Everything besides the events that determines the result of a replay: the revision and the
// profiles of each machine. A writer that opens a journal under a different ruleset appends a
// ruleset record.
struct Ruleset {
  struct Machine {
    std::string name;
    std::uint32_t revision = 0;
    std::vector<std::string> profiles;  // those that are on, sorted, without the defaults
    std::uint64_t table = 0;  // a hash of the initial states, the rows and the schema of the data

    RECOUNT_FIELDS(name, revision, profiles, table)
    bool operator==(const Machine&) const = default;
  };

  [[nodiscard]] static Ruleset of(const Rules& rules);

  // Whether every machine that is in both rulesets has the same revision and profiles in both. If
  // so, a replay under either ruleset must give the same results.
  [[nodiscard]] bool agrees_with(const Ruleset& other) const;
  // Returns the names of the machines that have the same revision in both rulesets but a different
  // `table`.
  [[nodiscard]] std::vector<std::string> changed_without_new_revision(const Ruleset& other) const;

  // Returns null if there is no machine of that name.
  [[nodiscard]] const Machine* find(std::string_view name) const;
  // Whether this ruleset has the machine, with the same revision and table, and the machine still
  // offers the profiles that were chosen.
  [[nodiscard]] bool has(const Definition& machine) const;
  // Returns the machines, with the profiles that this ruleset chose.
  [[nodiscard]] Rules with_its_profiles(std::span<const Definition* const> definitions) const;
  // Returns the rules that this ruleset describes, as far as `available` has them. A machine is
  // left out if it, or the machine of a descendant, differs or is named in `excluded`.
  [[nodiscard]] Rules own_rules(const Rules& available, const MachineNames& excluded = {}) const;

  std::vector<Machine> machines;  // sorted by name

  RECOUNT_FIELDS(machines)
  bool operator==(const Ruleset&) const = default;
};

// The payload of a ruleset record.
struct RulesetRecord {
  Ruleset ruleset;
  // Set in a host's journal of format 2. Unless the record is the journal's first, the state was
  // carried into the new rules, and the snapshot at the record is the only copy of the result.
  // Without it, the state was rebuilt from the events.
  std::optional<HostRules> host_rules;
  UniqueIndexes unique_indexes;  // stored only together with `host_rules`

  // Throws DamageError.
  [[nodiscard]] static RulesetRecord decode(std::string_view payload);
  [[nodiscard]] std::string encode() const;
};

// The hash that `Ruleset::Machine::table` would be if the machine had that data, and no rows for
// the event or timer `without`.
[[nodiscard]] std::uint64_t hash_table(const Definition& machine, const detail::Schema& data,
                                       std::string_view without = {});

}  // namespace recount::core
