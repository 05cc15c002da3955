#include "engine/core/write/writer.hpp"

#include <algorithm>

#include <fmt/core.h>

#include <recount/error.hpp>

#include "engine/core/storage/compactor.hpp"
#include "engine/core/storage/index.hpp"
#include "engine/core/storage/snapshot.hpp"

namespace recount::core {

Writer::Writer(journal::Journal& journal, Rules rules, std::uint64_t snapshot_interval,
               Retention retention)
    : journal_(&journal),
      ruleset_(Ruleset::of(rules)),
      snapshot_interval_(snapshot_interval),
      retention_(retention),
      replay_(journal, std::move(rules)),
      frame_(catalog(), state_store().strings) {
  replay_.seek();
  check_rules();
  last_snapshot_ = replay_.restored_from();
  adopted_ = state_store().head != Sequence::none && state_store().ruleset == ruleset_;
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

// At the head's time, so that no timer comes between the old conclusions and the new.
void Writer::adopt_rules(Stamp stamp) {
  if (adopted_) return;
  if (state_store().head != Sequence::none) stamp = stamp_of(*journal_, state_store().head);
  const std::string payload = encode(ruleset_);
  const Record record = next({.stamp = stamp, .type = RecordType::ruleset, .payload = payload});
  const std::vector<Transition> differences = differences_from_recorded(stamp);
  static_cast<void>(replay_.fold().try_apply(record));
  replay_.fold().accept(record);
  frame_.add(record, differences);
  adopted_ = true;
}

std::vector<Transition> Writer::differences_from_recorded(Stamp stamp) {
  Replay recorded(*journal_, Rules());
  recorded.seek();
  std::vector<Transition> differences;
  for (const Resource* resource : state_store().sorted_by_incarnation()) {
    const PackedStatus was = recorded.state_store().packed_status_of(
        *recorded.state_store().find(resource->incarnation));
    diff(was.copy_to_pool(recorded.state_store().strings, replay_.fold().state_store().strings),
         state_store().packed_status_of(*resource),
         {.resource = resource->incarnation, .stamp = stamp}, differences);
  }
  return differences;
}

void Writer::advance(Stamp stamp) {
  if (!adopted_) adopt_rules(stamp);
  if (stamp.timing == Timing::unknown) return;
  const Time limit = std::max(stamp.time, state_store().time);
  for (auto due = state_store().next_deadline(); due && due->time <= limit;
       due = state_store().next_deadline()) {
    static_cast<void>(fold(next({.stamp = {.time = due->time, .timing = stamp.timing}})));
  }
}

Outcome Writer::write(Record record) {
  advance(record.stamp);
  return fold(next(record));
}

Record Writer::next(Record record) const {
  record.sequence = state_store().head + 1;
  if (record.stamp.timing == Timing::unknown || record.stamp.time < state_store().time) {
    record.stamp.time = state_store().time;
  }
  return record;
}

Outcome Writer::fold(const Record& record) {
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
}

// Retention can prune only up to a snapshot, so it needs several within its limits.
bool Writer::needs_new_base() const {
  constexpr int several = 8;
  return (retention_.bytes && bytes_ >= *retention_.bytes / several) ||
         (retention_.age && first_time_ &&
          state_store().time >= later_by(*first_time_, *retention_.age / several));
}

// Spaced so that snapshots take a bounded share of the work and of the disk. To load one costs
// about as much as to replay a few records for each resource.
std::uint64_t Writer::records_between(SnapshotPolicy snapshotting) const {
  constexpr std::uint64_t records_per_resource = 10;
  constexpr std::uint64_t quick_to_replay = 1000;
  if (snapshotting == SnapshotPolicy::now) return 1;
  if (needs_new_base()) return std::max(quick_to_replay, state_store().size());
  if (snapshotting == SnapshotPolicy::on_closing)
    return std::max(quick_to_replay, state_store().size());
  return std::max(
      {std::uint64_t{1}, snapshot_interval_, records_per_resource * state_store().size()});
}

PendingCommit Writer::take(SnapshotPolicy snapshotting) {
  PendingCommit parcel{.commit = frame_.take()};
  if (parcel.commit.records > 0) parcel.commit.catalog = catalog().take_unwritten();
  bytes_ += parcel.commit.events.size() + parcel.commit.transitions.size();
  if (!first_time_) first_time_ = state_store().time;
  if (adopted_ && state_store().head - last_snapshot_ >= records_between(snapshotting)) {
    parcel.snapshot = {.sequence = state_store().head, .bytes = save_snapshot(state_store())};
    last_snapshot_ = state_store().head;
    first_time_ = state_store().time;
    bytes_ = 0;
  }
  replay_.fold().state_store().sweep_unused_strings();
  return parcel;
}

void Writer::commit(SnapshotPolicy snapshotting) {
  const PendingCommit parcel = take(snapshotting);
  const Sequence head = journal_->append(parcel.commit);
  if (parcel.snapshot) journal_->put_snapshot(*parcel.snapshot);
  journal_->sync(head);
  while (needs_compaction(*journal_, head)) compact_next(*journal_, head);
}

}  // namespace recount::core
