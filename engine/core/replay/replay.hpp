#pragma once

// Rebuilds state by running a journal's records through the fold. Recovery, verification and every
// query about a past time use it.

#include <functional>
#include <span>

#include "engine/core/partition/partitioned_replay.hpp"
#include "engine/core/replay/checksum_verifier.hpp"
#include "engine/core/state/fold.hpp"
#include "engine/core/storage/frame.hpp"
#include "journal/journal.hpp"

namespace recount::core {

// Feeds a journal's records to a Fold that it owns, under the given rules. It only moves forwards,
// and never modifies the journal. A resource whose machine is not in the rules follows its recorded
// transitions instead. One thread at a time may use a Replay.
//
// By itself, a Replay rebuilds: it shows what these rules make of the whole history. For the state
// that a host really had, use it through `recover` or SpanReplay.
class Replay {
 public:
  // One record, just after it was folded, with the transitions that the fold computed (`replayed`)
  // and the transitions that the journal holds (`recorded`).
  struct Step {
    const Record& record;
    const Outcome& outcome;  // `refused` if a machine threw, or cannot read the event
    std::span<const Transition> replayed;
    std::span<const Transition> recorded;
    std::span<const FrameChecksum> checksums;
    std::string_view unreadable_by;  // the machine that cannot read the event, if any
  };
  using Observer = std::function<void(const Step&)>;

  // When `matches_recorded` compares checksums.
  enum class Checks : std::uint8_t { at_every_checksum, left_to_the_caller };

  // The journal must outlive the Replay. `seek`, `advance_to` and `matches_recorded` use as many
  // threads as these first rules allow.
  Replay(const journal::Journal& journal, Rules rules);

  void set_partitioning(const Partitioning& partitioning) { partitioning_ = partitioning; }

  // Empties the state, so that the replay starts again, under other rules.
  void restart(Rules rules);
  // Keeps the state. `rules` must have the same machines as before.
  void set_profiles(Rules rules);
  // Continues from a state that was loaded from a snapshot under this replay's rules.
  void restore(StateStore state_store);

  // Moves forward to the record `until`, or to the head if that comes first. It starts from a
  // snapshot if there is a usable one. Seeking to `none` goes to the start, which in a pruned
  // journal is the base. Throws DamageError, PrunedError, UnreadableKind, or MachineError if a
  // machine throws.
  void seek(Sequence until = Sequence::last);
  // Like `seek`, but folds every record, and uses no snapshot except the base.
  void advance_to(Sequence until);
  // Folds every record from the current position up to `until`, and calls `observe` after each
  // record. If a machine throws, the step's outcome is `refused`, and the walk continues. In a
  // pruned journal, call `seek` first to load the base.
  void walk(Sequence until, const Observer& observe);
  // Like `walk`, but stops before the next ruleset record.
  void walk_span(Sequence until, const Observer& observe);
  // The fast path of verification. It folds the records up to `until`, and stops before the next
  // ruleset record. Returns true if every record applies and produces exactly its recorded
  // transitions. If it returns false, the state is no longer valid. Walk the same records again to
  // find the differences, or the damage.
  [[nodiscard]] bool matches_recorded(Sequence until, ChecksumVerifier& checksums, Checks checks);
  // Returns the payload of the next record, if that is a ruleset record.
  [[nodiscard]] std::optional<RulesetRecord> next_ruleset() const;

  // Continues with a newer opening of the same journal, which may have more records.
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
  // Calls `step(record, cached resource, transition reader, checksums)` for each record up to
  // `until`. The cached resource is a hint for Fold::redo. If `needs_recorded` is true, `step` must
  // consume each record's transitions. Stops as soon as `step` returns false.
  void fold_until(Sequence until, bool needs_recorded, auto step);
  void walk(Sequence until, bool stops_at_ruleset, const Observer& observe);
  [[nodiscard]] Outcome apply_or_refuse(const Record& record, std::string& unreadable_by);

  const journal::Journal* journal_;
  Rules rules_;
  Partitioning partitioning_;
  Ruleset ruleset_;
  Catalog catalog_;
  Fold fold_;
  std::vector<Transition> recorded_;
  Sequence restored_from_{};
};

}  // namespace recount::core
