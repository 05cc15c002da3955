#pragma once

// Replays a journal, and compares the transitions that the machines compute with the transitions
// that were recorded. This is what `recount replay` runs.

#include <cstddef>
#include <string>
#include <vector>

#include <recount/rules.hpp>
#include <recount/upkeep.hpp>

#include "engine/core/model/transition.hpp"
#include "journal/journal.hpp"

namespace recount::core {

// One field of one resource whose replayed value differs from its recorded value, at one record.
struct ReplayDifference {
  Sequence sequence{};
  Name name;
  std::string uid;
  // A status field, as `field_name` spells it. It can also be "outcome", if the record did not
  // apply, "data", if the checksum of a machine's data and timers differs, or "table", if a
  // machine's table changed without a new revision.
  std::string field;
  Value recorded;
  Value replayed;
  // True if the record was written under the same rules as the replay uses. A machine must then be
  // impure, or must have changed without a new revision. If false, the difference only shows what
  // the replay's rules would have concluded.
  bool nondeterminism = false;
};

struct ReplayReport {
  Sequence base{};
  Sequence records{};  // the last record that was replayed
  std::size_t resources = 0;
  std::string digest;
  std::vector<ReplayDifference> differences;
  std::vector<std::string> unverified;  // machines in the journal that the rules lack
  std::vector<Verification::Span> unchecked;
  // The last record that was written under other revisions or profiles than the rules have.
  Sequence last_under_other_rules{};
  // The journal has had resources of a host's own machines, and the rules have none of those, at
  // any revision.
  bool lacks_every_machine = false;

  [[nodiscard]] bool is_deterministic() const;
};

// Replays from the first record, or from the base of a pruned journal, up to `until`. Each span of
// records is replayed under the rules that wrote it, as far as `rules` has those machines. Throws
// DamageError, or PrunedError if `until` is before the base.
[[nodiscard]] ReplayReport verify_replay(const journal::Journal& journal, const Rules& rules,
                                         Sequence until = Sequence::last);

// Adds what `rules` would have concluded in the spans that were written under other rules, to a
// result of `verify_replay`. If the last span is one of them, the digest becomes that of the state
// which `rules` give.
void compare_with_rules(const journal::Journal& journal, const Rules& rules, ReplayReport& report);

}  // namespace recount::core
