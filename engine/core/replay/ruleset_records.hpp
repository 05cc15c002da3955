#pragma once

// Finds the changes of rules in a journal.

#include <vector>

#include "engine/core/model/ruleset.hpp"
#include "journal/journal.hpp"

namespace recount::core {

struct RulesetChange {
  Sequence sequence{};
  RulesetRecord record;
  // The writer rebuilt the state from the events, and did not store the result. An import does
  // that, and so did a host in format 1.
  bool is_rebuild = false;
};

// Returns the ruleset records that come after the record `after`, up to `until`. `before` is the
// ruleset at `after`.
[[nodiscard]] std::vector<RulesetChange> read_ruleset_records(const journal::Journal& journal,
                                                              const Ruleset& before, Sequence after,
                                                              Sequence until);

}  // namespace recount::core
