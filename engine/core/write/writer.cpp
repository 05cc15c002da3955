#include "engine/core/write/writer.hpp"

#include <algorithm>

#include <fmt/core.h>

#include <recount/error.hpp>

#include "engine/core/storage/index.hpp"
#include "engine/core/storage/compactor.hpp"
#include "engine/core/storage/snapshot.hpp"

namespace recount::core {

Writer::Writer(journal::Journal& journal, Rules rules, std::uint64_t snapshot_interval,
               Retention retention)
    : journal_(&journal),
      ruleset_(Ruleset::of(rules)),
      snapshot_interval_(snapshot_interval),
      retention_(retention),
      replay_(journal, std::move(rules)),
      frame_(catalog(), world().texts) {
  replay_.seek();
  check_rules();
  last_snapshot_ = replay_.restored();
  adopted_ = world().head != Sequence::none && world().ruleset == ruleset_;
}

bool Writer::is_full() const {
  constexpr std::size_t frame_bytes = 2U << 20U;
  return frame_.records() >= packed_records || frame_.size_in_bytes() >= frame_bytes;
}

void Writer::check_rules() const {
  if (const auto changed = ruleset_.unraised_revisions(world().ruleset); !changed.empty()) {
    throw VersionError(
        fmt::format("{}: the table or the data of {} has changed, so raise its revision",
                    journal_->name(), changed.front()));
  }
  if (!replay_.catalog().has_unknown_machine()) return;
  for (const Resource* resource : world().by_age()) {
    if (resource->machine != nullptr) continue;
    throw VersionError(fmt::format(
        "{}: writing needs the machine {}, for {}, and the rules lack it", journal_->name(),
        world().population_of(*resource).name(), to_string(resource->name)));
  }
}

// At the head's time, so that no timer comes between the old conclusions and the new.
void Writer::adopt_rules(Stamp stamp) {
  if (adopted_) return;
  if (world().head != Sequence::none) stamp = stamp_of(*journal_, world().head);
  const std::string payload = encode(ruleset_);
  const Record record = next({.stamp = stamp, .type = RecordType::ruleset, .payload = payload});
  const std::vector<Transition> differences = differences_from_recorded(stamp);
  static_cast<void>(replay_.fold().attempt(record));
  replay_.fold().accept(record);
  frame_.add(record, differences);
  adopted_ = true;
}

std::vector<Transition> Writer::differences_from_recorded(Stamp stamp) {
  Replay recorded(*journal_, Rules());
  recorded.seek();
  std::vector<Transition> differences;
  for (const Resource* resource : world().by_age()) {
    const Sheet was = recorded.world().sheet_of(*recorded.world().find(resource->incarnation));
    diff(was.translated(recorded.world().texts, replay_.fold().world().texts),
         world().sheet_of(*resource), {.resource = resource->incarnation, .stamp = stamp},
         differences);
  }
  return differences;
}

void Writer::advance(Stamp stamp) {
  if (!adopted_) adopt_rules(stamp);
  if (stamp.timing == Timing::unknown) return;
  const Time limit = std::max(stamp.time, world().time);
  for (auto due = world().next_deadline(); due && due->time <= limit;
       due = world().next_deadline()) {
    static_cast<void>(fold(next({.stamp = {.time = due->time, .timing = stamp.timing}})));
  }
}

Outcome Writer::write(Record record) {
  advance(record.stamp);
  return fold(next(record));
}

Record Writer::next(Record record) const {
  record.sequence = world().head + 1;
  if (record.stamp.timing == Timing::unknown || record.stamp.time < world().time) {
    record.stamp.time = world().time;
  }
  return record;
}

Outcome Writer::fold(const Record& record) {
  Fold& fold = replay_.fold();
  Outcome outcome = fold.attempt(record);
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
  frame_.cut_at(savepoint.frame);
}

// Retention can prune only up to a snapshot, so it needs several within its limits.
bool Writer::needs_new_base() const {
  constexpr int several = 8;
  return (retention_.bytes && bytes_ >= *retention_.bytes / several) ||
         (retention_.age && first_time_ &&
          world().time >= later_by(*first_time_, *retention_.age / several));
}

// Spaced so that snapshots take a bounded share of the work and of the disk. To load one costs
// about as much as to replay a few records for each resource.
std::uint64_t Writer::records_between(Snapshotting snapshotting) const {
  constexpr std::uint64_t records_per_resource = 10;
  constexpr std::uint64_t quick_to_replay = 1000;
  if (snapshotting == Snapshotting::now) return 1;
  if (needs_new_base()) return std::max(quick_to_replay, world().size());
  if (snapshotting == Snapshotting::on_closing) return std::max(quick_to_replay, world().size());
  return std::max({std::uint64_t{1}, snapshot_interval_, records_per_resource * world().size()});
}

Parcel Writer::take(Snapshotting snapshotting) {
  Parcel parcel{.commit = frame_.take()};
  if (parcel.commit.records > 0) parcel.commit.catalog = catalog().take_new();
  bytes_ += parcel.commit.events.size() + parcel.commit.transitions.size();
  if (!first_time_) first_time_ = world().time;
  if (adopted_ && world().head - last_snapshot_ >= records_between(snapshotting)) {
    parcel.snapshot = {.sequence = world().head, .bytes = save_snapshot(world())};
    last_snapshot_ = world().head;
    first_time_ = world().time;
    bytes_ = 0;
  }
  replay_.fold().world().tidy_texts();
  return parcel;
}

void Writer::commit(Snapshotting snapshotting) {
  const Parcel parcel = take(snapshotting);
  const Sequence head = journal_->append(parcel.commit);
  if (parcel.snapshot) journal_->put_snapshot(*parcel.snapshot);
  journal_->sync(head);
  while (needs_packing(*journal_, head)) pack_next(*journal_, head);
}

}  // namespace recount::core
