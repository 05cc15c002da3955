#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "engine/core/frame.hpp"
#include "engine/core/replay.hpp"

namespace recount::core {

// Folds new records and gathers those that apply into frames. Its state runs ahead of the journal
// until `commit`, and ahead of the disk until `sync`.
class Writer {
 public:
  // Recovers the state, and touches nothing yet. Throws VersionError if the rules lack the machine
  // of a resource, or if a table has changed and its revision has not.
  Writer(journal::Journal& journal, Rules rules, std::uint64_t snapshot_interval);

  [[nodiscard]] const World& world() const { return replay_->world(); }
  [[nodiscard]] const Rules& rules() const { return rules_; }
  [[nodiscard]] Catalog& catalog() { return replay_->catalog(); }
  [[nodiscard]] const FrameBuilder& frame() const { return frame_; }

  // If the journal was last written under other rules, adds a record of what these conclude
  // differently. `write` calls it.
  void adopt_rules(Stamp stamp);
  // Adds a tick for each deadline up to then. `write` calls it.
  void advance(Stamp stamp);
  // Numbers the record, and moves its time up to the head's if that is later.
  Outcome write(Record record);
  // To the record that was written last, in the same frame.
  void attach(std::string bytes) { frame_.attach(world().head, std::move(bytes)); }

  // Appends what was written as one frame, and now and then a snapshot.
  void commit();
  // All that was written must have been committed.
  void snapshot();
  // Goes back to the last commit.
  void discard() { recover(); }

 private:
  void recover();
  void check_rules() const;
  [[nodiscard]] std::vector<Transition> differences_from_recorded(Stamp stamp) const;
  [[nodiscard]] Record next(Record record) const;
  Outcome fold(const Record& record);

  journal::Journal* journal_;
  Rules rules_;
  Ruleset ruleset_;
  std::uint64_t snapshot_interval_;
  std::unique_ptr<Replay> replay_;
  FrameBuilder frame_;
  Sequence last_snapshot_{};
  bool adopted_ = false;
};

}  // namespace recount::core
