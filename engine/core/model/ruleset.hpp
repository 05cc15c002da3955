#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <recount/fields.hpp>
#include <recount/rules.hpp>

namespace recount::core {

// All that decides what a replay concludes, besides the events.
struct Ruleset {
  struct Machine {
    std::string name;
    std::uint32_t revision = 0;
    std::vector<std::string> profiles;
    std::uint64_t table = 0;  // a hash of its rows, and of the fields of its data

    RECOUNT_FIELDS(name, revision, profiles, table)
    bool operator==(const Machine&) const = default;
  };

  [[nodiscard]] static Ruleset of(const Rules& rules);

  // Whether the machines that both have are at the same revisions, under the same profiles. Then
  // they must come to the same conclusions.
  [[nodiscard]] bool agrees_with(const Ruleset& other) const;
  // The machines whose table differs although their revision does not.
  [[nodiscard]] std::vector<std::string> changed_without_new_revision(const Ruleset& other) const;

  std::vector<Machine> machines;  // in order of name

  RECOUNT_FIELDS(machines)
  bool operator==(const Ruleset&) const = default;
};

}  // namespace recount::core
