#include "engine/core/write/writer.hpp"

#include <algorithm>

#include <fmt/core.h>

#include <recount/error.hpp>

#include "engine/core/storage/compactor.hpp"
#include "engine/core/storage/index.hpp"
#include "engine/core/storage/snapshot.hpp"
#include "engine/core/write/commit.hpp"

namespace recount::core {

Writer::Writer(journal::Journal& journal, Rules rules, std::uint64_t snapshot_interval,
               WriterOptions options)
    : journal_(&journal),
      ruleset_(Ruleset::of(rules)),
      snapshot_interval_(snapshot_interval),
      retention_(journal, options.retention, options.prune_points),
      clock_(std::move(options.clock), std::move(options.system_clocks), read_clock_note(journal)),
      is_live_(options.is_live),
      replay_(journal, std::move(rules)),
      frame_(catalog(), state_store().strings) {
  replay_.seek();
  check_rules();
  last_snapshot_ = replay_.restored_from();
  ruleset_recorded_ = state_store().head != Sequence::none && state_store().ruleset == ruleset_;
}

bool Writer::should_commit() const {
  constexpr std::size_t frame_bytes = 2U << 20U;
  return frame_.records() >= records_per_packed_frame || frame_.size_in_bytes() >= frame_bytes;
}

void Writer::check_rules() const {
  if (const auto changed = ruleset_.changed_without_new_revision(state_store().ruleset);
      !changed.empty()) {
    throw VersionError(
        fmt::format("{}: the table or the data of {} has changed, so raise its revision",
                    journal_->name(), changed.front()));
  }
  if (!replay_.catalog().has_unknown_machine()) return;
  for (const Resource* resource : state_store().sorted_by_incarnation()) {
    if (resource->machine != nullptr) continue;
    throw VersionError(fmt::format(
        "{}: writing needs the machine {}, for {}, and the rules lack it", journal_->name(),
        state_store().pool_of(*resource).name(), to_string(resource->name)));
  }
}

// Writes the ruleset record. Its transitions are the differences between the statuses that were
// recorded and the statuses that the new rules give. The record has the time of the last record, so
// that no timer fires between the two.
void Writer::record_ruleset(Stamp stamp) {
  if (state_store().head != Sequence::none) stamp = stamp_of(*journal_, state_store().head);
  const std::string payload = encode(ruleset_);
  const Record record =
      assign_position({.stamp = stamp, .type = RecordType::ruleset, .payload = payload});
  const std::vector<Transition> differences = differences_from_recorded(stamp);
  static_cast<void>(replay_.fold().try_apply(record));
  replay_.fold().accept(record);
  frame_.add(record, differences);
  ruleset_recorded_ = true;
}

std::vector<Transition> Writer::differences_from_recorded(Stamp stamp) {
  Replay recorded(*journal_, Rules());
  recorded.seek();
  std::vector<Transition> differences;
  for (const Resource* resource : state_store().sorted_by_incarnation()) {
    const PackedStatus old_status = recorded.state_store().packed_status_of(
        *recorded.state_store().find(resource->incarnation));
    diff(old_status.copy_to_pool(recorded.state_store().strings,
                                 replay_.fold().state_store().strings),
         state_store().packed_status_of(*resource),
         {.resource = resource->incarnation, .stamp = stamp}, differences);
  }
  return differences;
}

void Writer::write_due_ticks(Stamp stamp) {
  if (!ruleset_recorded_) record_ruleset(stamp);
  if (stamp.timing == Timing::unknown) return;
  const Time limit = std::max(stamp.time, state_store().time);
  for (auto due = state_store().next_deadline(); due && due->time <= limit;
       due = state_store().next_deadline()) {
    // A Record is a tick by default. The fold fires the timers when it reaches the tick's time.
    static_cast<void>(
        apply(assign_position({.stamp = {.time = due->time, .timing = stamp.timing}})));
  }
}

Outcome Writer::write(Record record) {
  write_due_ticks(record.stamp);
  return apply(assign_position(record));
}

// Gives the record the next sequence number, and a time that is not before the last record's time.
Record Writer::assign_position(Record record) const {
  record.sequence = state_store().head + 1;
  if (record.stamp.timing == Timing::unknown || record.stamp.time < state_store().time) {
    record.stamp.time = state_store().time;
  }
  return record;
}

Outcome Writer::apply(const Record& record) {
  Fold& fold = replay_.fold();
  Outcome outcome = fold.try_apply(record);
  if (outcome == Outcome::applied) {
    fold.accept(record);
    frame_.add(record, fold.transitions());
    outcome.sequence = record.sequence;
    if (observer_) observer_(record, fold);
  }
  return outcome;
}

void Writer::roll_back(const Savepoint& savepoint) {
  replay_.fold().roll_back(savepoint.state);
  frame_.roll_back_to(savepoint.frame);
  catalog().roll_back_to(savepoint.catalog_size);
}

// Snapshots are spaced out so that they take a bounded share of the work and of the disk. Loading a
// snapshot costs about as much as replaying a few records for each resource.
bool Writer::is_snapshot_due(SnapshotPolicy policy) const {
  constexpr std::uint64_t records_per_resource = 10;
  constexpr std::uint64_t quick_to_replay = 1000;
  const std::uint64_t new_records = state_store().head - last_snapshot_;
  const std::uint64_t resources = state_store().size();
  if (!ruleset_recorded_ || new_records == 0) return false;
  if (policy == SnapshotPolicy::now) return true;
  const bool is_worthwhile = new_records >= std::max(quick_to_replay, resources);
  if (policy == SnapshotPolicy::on_closing) return is_worthwhile;
  if (retention_.owner_takes_snapshots()) return false;
  if (retention_.is_prune_point_overdue(state_store().time, resources)) return true;
  if (retention_.is_prune_point_due(state_store().time)) return is_worthwhile;
  return new_records >= std::max(snapshot_interval_, records_per_resource * resources);
}

PendingCommit Writer::take_pending(SnapshotPolicy policy) {
  PendingCommit pending{.commit = frame_.take()};
  if (pending.commit.records > 0) pending.commit.catalog = catalog().take_unwritten();
  if (is_live_) {
    // A prune may follow this commit, and must not go by an old reading of the system clock.
    if (policy != SnapshotPolicy::when_due && !clock_.is_given()) static_cast<void>(now());
    pending.commit.clock_note = clock_.take_unwritten_note();
  }
  retention_.count_frame(pending.commit, state_store().time);
  if (is_snapshot_due(policy)) {
    pending.snapshot = {.sequence = state_store().head, .bytes = save_snapshot(state_store())};
    last_snapshot_ = state_store().head;
    if (!retention_.owner_takes_snapshots()) retention_.mark_prune_point(state_store().time);
  }
  replay_.fold().state_store().sweep_unused_strings();
  return pending;
}

void Writer::commit(SnapshotPolicy policy) {
  const PendingCommit pending = take_pending(policy);
  const Sequence head = commit_frame(*journal_, pending.commit, SyncMode::sync);
  if (pending.snapshot) journal_->put_snapshot(*pending.snapshot);
  while (needs_compaction(*journal_, head)) compact_next(*journal_, head);
}

void Writer::begin_prune_point() {
  // Prune first. Pruning up to the new snapshot would leave no history at all, and would drop the
  // attachments that the caller is about to copy.
  prune();
  commit(SnapshotPolicy::now);
}

void Writer::end_prune_point(Time time) {
  commit();
  retention_.mark_prune_point(time);
}

bool Writer::survives_snapshot() const {
  const std::optional<StateStore> loaded = try_load_snapshot(save_snapshot(state_store()), rules());
  if (!loaded) return false;
  return std::ranges::all_of(state_store().sorted_by_incarnation(), [&](const Resource* resource) {
    return resource->instance->same_as(*loaded->find(resource->incarnation)->instance);
  });
}

}  // namespace recount::core
