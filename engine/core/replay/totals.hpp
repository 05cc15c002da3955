#pragma once

// Keeps a parent's totals true when a deploy cannot tell it what its children's summaries were.

#include <set>

#include <recount/error.hpp>

#include "engine/core/replay/recovery.hpp"

namespace recount::core {

// The deploy needs a `retally` that a parent lacks. The message does not name the journal.
class TotalsUnknown : public VersionError {
 public:
  using VersionError::VersionError;
};

// A snapshot normally holds the summary that each linked child last sent, so the parents can be
// sent the difference. This function deals with the changed children for which it does not. It adds
// their parents to `recovered.plan.to_retally`, or to `recovered.unchecked_totals`.
//
// Throws UnreadableKind for a parent whose totals must be checked by a rebuild, and TotalsUnknown.
// `loaded` is the state that was just loaded from the snapshot.
void plan_totals(const StateStore& loaded, const Rules& rules,
                 const std::set<const Definition*>& trusted, Recovered& recovered);

// A parent that lists a kind of child again, after a build that did not, may still count the
// children that it had then. This makes it `retally` instead of being told of each child again.
// Throws TotalsUnknown.
void plan_returning_children(const StateStore& state_store, CarryPlan& plan);

}  // namespace recount::core
