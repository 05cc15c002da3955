#pragma once

#include <functional>
#include <span>

#include "engine/core/state/fold.hpp"
#include "engine/core/storage/frame.hpp"
#include "journal/journal.hpp"

namespace recount::core {

// Feeds a journal's records to the fold, under some rules. It changes nothing in the journal.
class Replay {
 public:
  // One record, just after it was folded.
  struct Step {
    const Record& record;
    const Outcome& outcome;  // a machine that threw has refused
    std::span<const Transition> replayed;
    std::span<const Transition> recorded;
  };
  using Observer = std::function<void(const Step&)>;

  // The journal must outlive it. Throws VersionError for an event that the rules cannot read.
  Replay(const journal::Journal& journal, Rules rules);

  // Goes on to the record `until`, or to the head, and skips what it can by a snapshot.
  // Throws DamageError, PrunedError, and MachineError if a machine throws. To seek none is to go
  // to the start, which in a pruned journal is its base.
  void seek(Sequence until = Sequence::last);
  // Likewise, but by no snapshot.
  void advance_to(Sequence until);
  // Likewise, and shows every record on the way.
  void walk(Sequence until, const Observer& observe);
  // From the start, as quickly as it can. Returns true if each record did just what it
  // recorded, under these rules. Otherwise the state is spoiled, and only a walk can say what
  // differs.
  [[nodiscard]] bool matches_recorded(Sequence until, const std::function<void()>& on_ruleset);

  // Goes on in a later opening of the same journal. Throws as the constructor does.
  void switch_to(const journal::Journal& journal);

  [[nodiscard]] const journal::Journal& journal() const { return *journal_; }
  [[nodiscard]] const Rules& rules() const { return rules_; }
  [[nodiscard]] const StateStore& state_store() const { return fold_.state_store(); }
  [[nodiscard]] const Fold& fold() const { return fold_; }
  [[nodiscard]] Fold& fold() { return fold_; }
  [[nodiscard]] const Catalog& catalog() const { return catalog_; }
  [[nodiscard]] Catalog& catalog() { return catalog_; }
  // The record that `seek` took up from, by a snapshot.
  [[nodiscard]] Sequence restored_from() const { return restored_from_; }

 private:
  void restore_snapshot(Sequence latest);
  void restore_base();
  // Calls `step(record, likely resource, transitions)` until that returns false, and returns the
  // last.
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
