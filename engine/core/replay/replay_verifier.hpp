#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "engine/core/replay/replay.hpp"

namespace recount::core {

struct ReplayDifference {
  Sequence sequence{};
  Name name;
  std::string uid;
  std::string field;  // as `field_name` gives it; "outcome" of a record; or a machine's "table"
  Value recorded;
  Value replayed;
  // The record was written under the same rules, so that a machine must be impure, or must have
  // changed without a new revision. Otherwise this is what the other rules would have said.
  bool nondeterminism = false;
};

struct ReplayReport {
  Sequence base{};
  Sequence records{};  // the last that it replayed
  std::size_t resources = 0;
  std::string digest;
  std::vector<ReplayDifference> differences;
  std::vector<std::string> unverified;  // the journal's machines that the rules lack

  [[nodiscard]] bool is_deterministic() const;
};

// Replays from the first record that is kept, and compares the transitions with those that were
// recorded.
[[nodiscard]] ReplayReport verify_replay(const journal::Journal& journal, const Rules& rules,
                                         Sequence until = Sequence::last);

}  // namespace recount::core
