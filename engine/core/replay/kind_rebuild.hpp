#pragma once

// Rebuilds the resources of one kind from their events, under this build's rules.

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include <recount/deploy_report.hpp>

#include "engine/core/replay/replay.hpp"
#include "engine/core/replay/state_matcher.hpp"
#include "engine/core/storage/snapshot.hpp"

namespace recount::core {

// Runs the kind's machine, and those of its descendants, from the first record or from the base.
// It ignores the states that deploys have carried.
class KindRebuild {
 public:
  // `rules` gives the profiles. Throws UnreadableKind if a machine cannot read the base, and
  // VersionError if the history lacks children that have been forgotten.
  KindRebuild(const journal::Journal& journal, const Rules& rules, const Definition& machine);

  // An event that no longer applies is counted, and has no effect. Throws VersionError if the
  // machine cannot read one of its events, or if any other record fails.
  void advance_to(Sequence until);
  // Fires the timers that are due at the end of a downtime. No record can be replayed afterwards.
  void fire_timers(Time down_until) {
    replay_.fold().add_downtime(down_until);
    replay_.fold().advance(down_until);
  }

  [[nodiscard]] std::uint64_t refused_count() const { return refused_count_; }
  // The first 100.
  [[nodiscard]] const std::vector<DeployReport::RefusedEvent>& refused() const { return refused_; }

  // Returns the Substitute for loading the snapshot at the rebuild's position. Both it and this
  // function throw Divergence unless every event has applied, and each resource has the states,
  // generation, deadlines and old fields that the snapshot holds. The arguments and this object
  // must outlive the result.
  [[nodiscard]] Substitute checked_substitute(const DataLayout& stored,
                                              StateMatcher& matcher) const;
  // Returns a Substitute that compares nothing.
  [[nodiscard]] Substitute unchecked_substitute() const;
  // Gives each of the kind's resources in the fold its rebuilt states, data, timers and status.
  // The fold must be at the rebuild's position.
  void copy_into(Fold& fold) const;
  // The rebuilt data counts the summaries of the rebuilt children. This sends each of the kind's
  // resources in the fold the differences from the summaries of its real children.
  void correct_totals(Fold& fold) const;

 private:
  void note(const Replay::Step& step);
  [[nodiscard]] const Resource& rebuilt(const Resource& resource) const;

  const Definition* machine_;
  Replay replay_;
  std::uint64_t refused_count_ = 0;
  std::vector<DeployReport::RefusedEvent> refused_;
  std::set<std::string, std::less<>> recorded_states_;  // since the last ruleset record
};

}  // namespace recount::core
