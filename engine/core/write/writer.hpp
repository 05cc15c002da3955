#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include <recount/retention.hpp>

#include "engine/core/replay/replay.hpp"
#include "engine/core/storage/frame.hpp"
#include "engine/core/write/clock.hpp"
#include "engine/core/write/retention_policy.hpp"

namespace recount::core {

// What is on its way from a writer to the journal.
struct PendingCommit {
  journal::Commit commit;
  std::optional<journal::Snapshot> snapshot;  // of the state after it
};

enum class SnapshotPolicy : std::uint8_t { when_due, on_closing, now };

struct WriterOptions {
  Retention retention;
  PrunePoints prune_points = PrunePoints::snapshot_only;
  std::function<Time()> clock;  // Empty for the system clock.
};

// Folds new records and gathers those that apply into frames. Its state runs ahead of the journal
// until `commit`, and ahead of the disk until `sync`.
class Writer {
 public:
  struct Savepoint {
    Transaction::Savepoint state;
    FrameBuilder::Mark frame;
  };
  using Observer = std::function<void(const Record&, const Fold&)>;

  // Recovers the state, and touches nothing yet. Throws VersionError if the rules lack the machine
  // of a resource, or if a table has changed and its revision has not.
  Writer(journal::Journal& journal, Rules rules, std::uint64_t snapshot_interval,
         WriterOptions options = {});

  [[nodiscard]] const StateStore& state_store() const { return replay_.state_store(); }
  [[nodiscard]] const Rules& rules() const { return replay_.rules(); }
  [[nodiscard]] Catalog& catalog() { return replay_.catalog(); }
  [[nodiscard]] const FrameBuilder& frame() const { return frame_; }

  [[nodiscard]] Time now() { return clock_.now(state_store().time); }
  [[nodiscard]] const MonotonicClock& clock() const { return clock_; }

  // Whether a writer on its own should commit before it writes more.
  [[nodiscard]] bool should_commit() const;

  // If the journal was last written under other rules, adds a record of what these conclude
  // differently. `write` calls it.
  void adopt_rules(Stamp stamp);
  // Adds a tick for each deadline up to then. `write` calls it.
  void advance(Stamp stamp);
  // Numbers the record, and moves its time up to the head's if that is later.
  Outcome write(Record record);
  // To the record that was written last, in the same frame.
  void attach(std::string bytes) { frame_.attach(state_store().head, std::move(bytes)); }

  void log_rows(detail::RowLog* rows) { replay_.fold().log_rows(rows); }
  // It is shown each record that applies.
  void observe(Observer observer) { observer_ = std::move(observer); }

  // Savepoints nest, and no parcel may be taken while there is one.
  [[nodiscard]] Savepoint save() { return {replay_.fold().save(), frame_.mark()}; }
  void release() { replay_.fold().release(); }
  void roll_back(const Savepoint& savepoint);

  // All that was written since the last one, as one frame, and now and then a snapshot.
  [[nodiscard]] PendingCommit take(SnapshotPolicy policy);
  // For a writer on its own: appends a parcel, syncs, and packs.
  void commit(SnapshotPolicy policy = SnapshotPolicy::when_due);

  void prune() const { retention_.prune(ruleset_); }
  [[nodiscard]] bool is_prune_point_due(Time time) const {
    return retention_.is_prune_point_due(time);
  }
  void begin_prune_point();
  void end_prune_point(Time time);

  [[nodiscard]] bool survives_snapshot() const;

 private:
  void check_rules() const;
  [[nodiscard]] std::vector<Transition> differences_from_recorded(Stamp stamp);
  [[nodiscard]] bool is_snapshot_due(SnapshotPolicy policy) const;
  [[nodiscard]] Record next(Record record) const;
  Outcome fold(const Record& record);

  journal::Journal* journal_;
  Ruleset ruleset_;
  std::uint64_t snapshot_interval_;
  RetentionPolicy retention_;
  MonotonicClock clock_;
  Replay replay_;
  Observer observer_;
  FrameBuilder frame_;
  Sequence last_snapshot_{};
  bool adopted_ = false;
};

}  // namespace recount::core
