#pragma once

// Finds the resources that `forget` is asked for, and the ancestors that depended on them.

#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include <recount/erasure.hpp>

#include "engine/core/model/erasure.hpp"
#include "journal/journal.hpp"

namespace recount::core {

struct ErasurePlan {
  std::vector<Incarnation> resources;  // sorted; empty if there is nothing to forget
  Erasure erasure;                     // without its `record`
  std::vector<Name> existing_ancestors;
  // A child to be forgotten and its parent that is not, if there is such a pair.
  std::optional<std::pair<Name, Name>> example;

  std::set<std::string, std::less<>> spaces;
  // For each name, the last record that may be about a forgotten resource of that name.
  std::map<Name, Sequence> names;

  // Whether an attachment of that record, about an object of that name, is to be erased.
  [[nodiscard]] bool covers(const Name& name, Sequence record) const;
};

// Reads the history up to the record `until`. Throws UsageError if the options are empty, if a
// chosen resource has not been removed, or if a cursor has not passed a removal.
[[nodiscard]] ErasurePlan plan_erasure(const journal::Journal& journal,
                                       const ForgetOptions& options, Sequence until);

}  // namespace recount::core
