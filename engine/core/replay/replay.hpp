#pragma once

// Rebuilds state by running a journal's records through the fold. Recovery, verification and every
// query about a past time use it.

#include <functional>
#include <span>

#include "engine/core/state/fold.hpp"
#include "engine/core/storage/frame.hpp"
#include "journal/journal.hpp"

namespace recount::core {

// Feeds a journal's records to a Fold that it owns, under the given rules. It only moves forwards,
// and never modifies the journal. A resource whose machine is not in the rules follows its recorded
// transitions instead. One thread at a time may use a Replay.
class Replay {
 public:
  // One record, just after it was folded, with the transitions that the fold computed (`replayed`)
  // and the transitions that the journal holds (`recorded`).
  struct Step {
    const Record& record;
    const Outcome& outcome;  // `refused` if a machine threw
    std::span<const Transition> replayed;
    std::span<const Transition> recorded;
  };
  using Observer = std::function<void(const Step&)>;

  // The journal must outlive the Replay. Throws VersionError if the journal has an event that the
  // rules cannot read.
  Replay(const journal::Journal& journal, Rules rules);

  // Moves forward to the record `until`, or to the head if that comes first. It starts from a
  // snapshot if there is a usable one. Seeking to `none` goes to the start, which in a pruned
  // journal is the base. Throws DamageError, PrunedError, or MachineError if a machine throws.
  void seek(Sequence until = Sequence::last);
  // Like `seek`, but folds every record, and uses no snapshot except the base.
  void advance_to(Sequence until);
  // Folds every record from the current position up to `until`, and calls `observe` after each
  // record. If a machine throws, the step's outcome is `refused`, and the walk continues. In a
  // pruned journal, call `seek` first to load the base.
  void walk(Sequence until, const Observer& observe);
  // The fast path of verification. Call it after `seek(Sequence::none)`. Returns true if every
  // record up to `until` applies and produces exactly its recorded transitions, and every ruleset
  // in the journal agrees with these rules. Calls `on_ruleset` after each ruleset record.
  //
  // If it returns false, the state is no longer valid. Use `walk` on a new Replay to find the
  // differences. It always returns false if the rules lack one of the journal's machines.
  [[nodiscard]] bool matches_recorded(Sequence until, const std::function<void()>& on_ruleset);

  // Continues with a newer opening of the same journal, which may have more records. Throws
  // VersionError, as the constructor does.
  void switch_to(const journal::Journal& journal);

  [[nodiscard]] const journal::Journal& journal() const { return *journal_; }
  [[nodiscard]] const Rules& rules() const { return rules_; }
  [[nodiscard]] const StateStore& state_store() const { return fold_.state_store(); }
  [[nodiscard]] const Fold& fold() const { return fold_; }
  [[nodiscard]] Fold& fold() { return fold_; }
  [[nodiscard]] const Catalog& catalog() const { return catalog_; }
  [[nodiscard]] Catalog& catalog() { return catalog_; }
  // The sequence of the last snapshot or base that was loaded, or `none`.
  [[nodiscard]] Sequence restored_from() const { return restored_from_; }

 private:
  void restore_snapshot(Sequence latest);
  void restore_base();
  // Calls `step(record, cached resource, transition reader)` for each record up to `until`. The
  // cached resource is a hint for Fold::redo. If `needs_recorded` is true, `step` must consume each
  // record's transitions. Stops and returns false as soon as `step` returns false.
  bool fold_until(Sequence until, bool needs_recorded, auto step);

  const journal::Journal* journal_;
  Rules rules_;
  Ruleset ruleset_;
  Catalog catalog_;
  Fold fold_;
  std::vector<Transition> recorded_;
  Sequence restored_from_{};
};

}  // namespace recount::core
