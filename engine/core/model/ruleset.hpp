#pragma once

// The stored description of the rules that a journal was written under.

#include <cstdint>
#include <string>
#include <vector>

#include <recount/fields.hpp>
#include <recount/rules.hpp>

namespace recount::core {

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

  std::vector<Machine> machines;  // sorted by name

  RECOUNT_FIELDS(machines)
  bool operator==(const Ruleset&) const = default;
};

}  // namespace recount::core
