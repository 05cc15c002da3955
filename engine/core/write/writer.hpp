#pragma once

// The interface for adding records to a journal. An engine, an import, a recorder and the explorer
// all write through a Writer.

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <recount/deploy_report.hpp>
#include <recount/retention.hpp>

#include "engine/core/replay/replay.hpp"
#include "engine/core/storage/frame.hpp"
#include "engine/core/write/clock.hpp"
#include "engine/core/write/retention_policy.hpp"
#include "engine/core/write/snapshot_schedule.hpp"

namespace recount::core {

// A frame that has left the Writer and has not yet been stored in the journal.
struct PendingCommit {
  journal::Commit commit;
  std::optional<FrozenSnapshot> snapshot;  // The state after the frame, if a snapshot was due.
  bool is_snapshot_current = false;        // No record follows the newest snapshot.
};

struct WriterOptions {
  Retention retention;
  PrunePoints prune_points = PrunePoints::snapshot_only;
  journal::AttachmentSelector kept_attachments;  // What the retention keeps of pruned records.
  std::function<Time()> clock;  // The wall clock for `Writer::now`. Empty for the system clock.
  SystemClocks system_clocks;
  // Whether the records get their times from `Writer::now`. The journal then keeps a ClockNote.
  bool is_live = false;
  bool is_host = false;           // Whether a new journal is a host's, and not a capture.
  const Log* log = &Log::none();  // It must outlive the Writer.
};

// The state of a host's journal at its head, which a standby has kept up to date under the same
// rules as the journal's. With it, a Writer has nothing to recover.
struct WarmState {
  std::unique_ptr<Replay> replay;  // null if there is no such state
  Sequence last_snapshot{};
  Sequence last_permanent_snapshot{};
};

// Holds the current state of a journal, folds new records into that state, and collects the records
// that apply in an open frame. The state is therefore ahead of the journal until the frame has been
// committed. A standalone writer commits with `commit`. An engine calls `take_pending` instead, so
// that it can write the frame without holding its lock.
//
// A Writer has no lock of its own. The owner must serialise all calls except `rules`,
// `deploy_report`, `is_host_journal`, `verified_from` and `prune`.
class Writer {
 public:
  struct Savepoint {
    Transaction::Savepoint state;
    FrameBuilder::Mark frame;
    std::size_t catalog_size = 0;
  };
  using Observer = std::function<void(const Record&, const Fold&)>;

  // Recovers the state from the journal, which must outlive the writer, and changes nothing on
  // disk. `snapshot_interval` is the least number of records between periodic snapshots.
  //
  // If the rules are new, a host's state is carried into them, and a capture is rebuilt. Throws
  // VersionError if that is not possible, if the rules lack the machine of an existing resource, or
  // if a machine's table or data has changed without a new revision.
  Writer(journal::Journal& journal, const Rules& rules, std::uint64_t snapshot_interval,
         WriterOptions options = {}, WarmState warm = {});

  [[nodiscard]] const StateStore& state_store() const { return replay_->state_store(); }
  [[nodiscard]] const Rules& rules() const { return replay_->rules(); }
  [[nodiscard]] Catalog& catalog() { return replay_->catalog(); }
  [[nodiscard]] const DeployReport& deploy_report() const { return deploy_report_; }
  // False if the journal was a capture when it was opened.
  [[nodiscard]] bool is_host_journal() const { return is_host_; }
  // The snapshot after which this build has written or verified every record.
  [[nodiscard]] Sequence verified_from() const { return verified_from_; }
  // The open frame.
  [[nodiscard]] const FrameBuilder& frame() const { return frame_; }
  // The time to give a new record. It is never before the time of the last record.
  [[nodiscard]] Time now() { return clock_.now(state_store().time); }
  [[nodiscard]] const MonotonicClock& clock() const { return clock_; }

  // Writing records.

  // Fires the timers that are due at the record's time, and then folds the record. The record gets
  // the next sequence number, and its time is raised to the last record's time if that is later. It
  // is added to the open frame only if the outcome is `applied`. Throws MachineError if a machine
  // throws; only the timers have then changed anything.
  Outcome write(Record record, Annotations annotations = {});
  // Writes a tick record for each deadline up to the stamp's time. If the journal is empty, or is a
  // capture that was last written under other rules, writes a ruleset record first.
  void write_due_ticks(Stamp stamp);
  // These two write ticks only if the rules have an `AfterUptime` timer, and some timer is set.
  // The first says that no engine has been running since the last record. The second says that one
  // has, and does so only after a long silence unless the engine is closing.
  void write_downtime(Time now);
  void write_uptime(Time now, bool is_closing);
  // Attaches bytes to the last record, which must be in the open frame.
  void attach(std::string bytes) { frame_.attach(state_store().head, std::move(bytes)); }
  // Stores the index with the next commit.
  void add_attachment_index(journal::AttachmentIndex index) {
    attachment_indexes_.push_back(std::move(index));
  }

  // Makes the machines append each row that they take to `rows`.
  void log_rows(detail::RowLog* rows) { replay_->fold().log_rows(rows); }
  // The observer is called after each record that applies, other than a ruleset record.
  void set_observer(Observer observer) { observer_ = std::move(observer); }

  // Savepoints. They nest, and each ends with either `release` or `roll_back`. The open frame must
  // not be taken or committed while there is a savepoint.

  [[nodiscard]] Savepoint save() {
    return {replay_->fold().save(), frame_.mark(), catalog().size()};
  }
  void release() { replay_->fold().release(); }
  void roll_back(const Savepoint& savepoint);

  // Committing.

  // Whether the open frame is so large that a standalone writer should commit before writing more.
  [[nodiscard]] bool should_commit() const;
  // Closes the open frame and hands it over. The caller must pass it to `commit_frame`. If a
  // snapshot is due, this also encodes the whole state, and the caller must store that snapshot.
  [[nodiscard]] PendingCommit take_pending(SnapshotPolicy policy);
  // Like `take_pending`, but leaves the encoding of the snapshot to the caller.
  [[nodiscard]] PendingCommit take_pending_and_freeze(SnapshotPolicy policy);
  // Makes the open frame durable. Then stores the snapshot, if one is due, and compacts the
  // journal. All of this runs on the calling thread.
  void commit(SnapshotPolicy policy = SnapshotPolicy::when_due) { store(take_pending(policy)); }
  // Does what `commit` does with a frame from `take_pending`. One thread at a time may call it,
  // with the frames in order, while another thread writes records.
  void store(const PendingCommit& pending) const;

  // Retention. See RetentionPolicy.

  // Drops the history that is beyond the retention limits. It may run beside any other call.
  void prune() const { retention_.prune(ruleset_, clock_.age_limit(), *log_); }
  // The next three calls are for the owner of a writer with `snapshot_and_attachments`. When a
  // prune point is due, the owner begins it, writes the attachments again, and ends it.
  [[nodiscard]] bool is_prune_point_due(Time time) const {
    return retention_.is_prune_point_due(time);
  }
  // Prunes, commits and takes a snapshot.
  void begin_prune_point();
  // Commits, and measures the distance to the next prune point from here.
  void end_prune_point(Time time);

  // Whether every resource has the same states, data and timers after being saved to a snapshot and
  // loaded again. If not, a machine has data that it does not serialise.
  [[nodiscard]] bool survives_snapshot() const;

 private:
  void open_host_journal(const Rules& rules);
  void resume_retention();
  [[nodiscard]] bool open_capture();
  void record_ruleset(Stamp stamp);
  void add_checksums();
  [[nodiscard]] Record assign_position(Record record) const;
  Outcome apply(Record record, Annotations annotations = {});
  void add_silent_changes(const Record& record, Annotations& annotations);
  [[nodiscard]] bool keeps_uptime() const;
  [[nodiscard]] bool is_permanent_snapshot_due(SnapshotPolicy policy) const;
  [[nodiscard]] std::optional<FrozenSnapshot> take_snapshot(SnapshotPolicy policy);

  journal::Journal* journal_;
  const Log* log_;
  Ruleset ruleset_;
  bool has_uptime_timer_;
  Sequence verified_from_{};
  SnapshotSchedule snapshots_;
  RetentionPolicy retention_;
  MonotonicClock clock_;
  bool is_live_;
  bool is_host_;
  std::unique_ptr<Replay>
      replay_;  // Recovers the state, and owns the fold that new records go through.
  Observer observer_;
  FrameBuilder frame_;
  std::vector<journal::AttachmentIndex> attachment_indexes_;
  Encoder scratch_;  // for computing checksums
  // These two are the results of opening, which go into the first commit.
  std::vector<std::pair<std::uint64_t, std::string>> replaced_catalog_;
  std::optional<journal::Snapshot> opening_snapshot_;
  DeployReport deploy_report_;
  std::optional<Time> last_time_before_open_;  // set if the open has deployed new rules
  bool ruleset_recorded_ = false;  // Whether the journal's latest ruleset record is `ruleset_`.
};

}  // namespace recount::core
