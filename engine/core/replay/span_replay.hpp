#pragma once

// Replays a journal's whole history, with each span of records under the rules that wrote it.

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "engine/core/replay/replay.hpp"

namespace recount::core {

// A span starts at the base or at a ruleset record, and ends before the next ruleset record. Within
// a span, the machines that the build has at the span's revisions run with the span's profiles. The
// resources of all other machines follow their recorded transitions.
//
// A machine whose children have been forgotten does not run in the spans that held those children.
// The first snapshot after them starts another span, in which the machine runs again.
//
// The functions throw DamageError, also if the state that a deploy carried is missing.
class SpanReplay {
 public:
  // Both arguments must outlive the object. It starts at the beginning of the first span.
  SpanReplay(const journal::Journal& journal, const Rules& available);

  [[nodiscard]] Replay& replay() { return replay_; }
  // Like `Replay::walk`, but stops at the end of the span.
  void walk_span(Sequence until, const Replay::Observer& observe) {
    replay_.walk_span(std::min(until, end_), observe);
  }
  [[nodiscard]] bool has_forgotten_children() const { return end_ != Sequence::last; }
  // Whether the replay has reached a snapshot that starts another span.
  [[nodiscard]] bool is_at_trusted_snapshot() const { return replay_.state_store().head == end_; }
  // The span's ruleset record or snapshot, or the base.
  [[nodiscard]] Sequence start() const { return start_; }
  // Whether the state at `start` was rebuilt from the events before it.
  [[nodiscard]] bool is_rebuilt() const { return is_rebuilt_; }
  // The machines that have had resources and are in the span's ruleset, but do not run.
  [[nodiscard]] std::vector<std::string> unchecked_machines() const;

  // Goes back to the beginning of the span. From then on, `excluded` does not run in this span.
  void restart(std::string_view excluded = {});
  // Moves to the beginning of the next span. Returns false unless the replay is at the end of one.
  bool next_span();
  // Folds the span's records up to `until`, and returns true if they replay exactly as recorded.
  // That is much faster than `walk_span`. If it returns false, the replay is where it was, or at
  // the beginning of the span.
  [[nodiscard]] bool matches_quickly(Sequence until, Replay::Checks checks);
  // Moves forward through any spans, without comparing anything.
  void advance_to(Sequence until);

 private:
  void begin_span();
  void load_start();

  const Rules* available_;
  Replay replay_;
  Sequence start_{};
  Sequence end_ = Sequence::last;  // the snapshot that ends the span, unless a ruleset comes first
  RulesetRecord rules_;
  MachineNames excluded_;
  bool is_rebuilt_ = false;
};

}  // namespace recount::core
