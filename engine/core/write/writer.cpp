#include "engine/core/write/writer.hpp"

#include <algorithm>
#include <tuple>

#include <fmt/core.h>

#include <recount/error.hpp>

#include "engine/core/deploy/deploy.hpp"
#include "engine/core/storage/compactor.hpp"
#include "engine/core/storage/index.hpp"
#include "engine/core/storage/journal_origin.hpp"
#include "engine/core/storage/snapshot.hpp"
#include "engine/core/write/commit.hpp"

namespace recount::core {

Writer::Writer(journal::Journal& journal, const Rules& rules, std::uint64_t snapshot_interval,
               WriterOptions options, WarmState warm)
    : journal_(&journal),
      log_(options.log),
      ruleset_(Ruleset::of(rules)),
      has_uptime_timer_(has_uptime_timer(rules)),
      snapshots_(snapshot_interval),
      retention_(journal, options.retention, options.prune_points,
                 std::move(options.kept_attachments)),
      clock_(std::move(options.clock), std::move(options.system_clocks), read_clock_note(journal),
             *log_),
      is_live_(options.is_live),
      is_host_(options.is_host),
      replay_(warm.replay ? std::move(warm.replay) : std::make_unique<Replay>(journal, rules)),
      frame_(catalog(), state_store().strings) {
  if (const JournalOrigin origin = origin_of(journal, catalog()); origin != JournalOrigin::unknown)
    is_host_ = origin == JournalOrigin::host;
  if (state_store().head != Sequence::none) {
    catalog().check_same_fields();
    snapshots_.start_from(warm.last_snapshot, warm.last_permanent_snapshot);
    verified_from_ = warm.last_snapshot;
    resume_retention();
  } else if (is_host_ || !open_capture()) {
    open_host_journal(rules);
  }
  replaced_catalog_ = catalog().update_names();
  ruleset_recorded_ = state_store().head != Sequence::none && state_store().ruleset == ruleset_;
  replay_->fold().state_store().start_checksums();
  replay_->fold().start_writing();
}

void Writer::open_host_journal(const Rules& rules) {
  is_host_ = true;
  // An import dates its records itself, so its change of rules keeps the journal's time.
  Deployed deployed = deploy(*replay_, rules, [this](Time head) {
    last_time_before_open_ = std::max(head, state_store().down_until);
    return is_live_ ? clock_.now(head) : head;
  });
  deploy_report_ = std::move(deployed.report);
  snapshots_.start_from(deployed.recovered.snapshot, deployed.recovered.last_permanent);
  verified_from_ = deployed.record ? state_store().head : deployed.recovered.snapshot;
  if (const auto& record = deployed.record) {
    frame_.add({.sequence = state_store().head,
                .stamp = record->stamp,
                .type = RecordType::ruleset,
                .payload = record->payload,
                .annotations = record->annotations},
               record->differences);
    for (const std::string& failure : record->timer_failures) log_->error("timer_failed", failure);
  }
  // This keeps a temporary snapshot, which may be the last state under the old rules.
  if (ReadLock no_lock; deployed.record || deployed.needs_snapshot)
    opening_snapshot_ = snapshots_.take_permanent(state_store()).encode(no_lock);
  if (journal_->head() != Sequence::none) resume_retention();
}

// A host that only ever runs briefly must reach its prune points too.
void Writer::resume_retention() {
  const Sequence last_point =
      std::max({snapshots_.last_permanent(), journal_->base(), Sequence{1}});
  retention_.mark_prune_point(opening_snapshot_ ? state_store().time
                                                : stamp_of(*journal_, last_point).time);
}

// Returns false if a host of release 1.0 turns out to have added resources to the capture.
bool Writer::open_capture() {
  catalog().check_all_readable();
  replay_->seek();
  if (const auto changed = ruleset_.changed_without_new_revision(state_store().ruleset);
      !changed.empty()) {
    throw VersionError(
        fmt::format("{}: the table or the data of {} has changed, so raise its revision",
                    journal_->name(), changed.front()));
  }
  check_has_every_machine(*replay_);
  snapshots_.start_from(replay_->restored_from(), std::nullopt);
  return std::ranges::count(state_store().sorted_by_incarnation(), Origin::driven,
                            &Resource::origin) == 0;
}

bool Writer::should_commit() const {
  constexpr std::size_t frame_bytes = 2U << 20U;
  return frame_.records() >= records_per_packed_frame || frame_.size_in_bytes() >= frame_bytes;
}

// Writes a journal's first record, or the record of a capture's new rules. In a capture, its
// transitions are the differences between the statuses that were recorded and the statuses that the
// new rules give. It then has the time of the last record, so that no timer fires between the two.
void Writer::record_ruleset(Stamp stamp) {
  if (state_store().head != Sequence::none) stamp = stamp_of(*journal_, state_store().head);
  RulesetRecord described{.ruleset = ruleset_};
  if (is_host_)
    described = {ruleset_, HostRules::of(rules(), std::nullopt), unique_indexes_of(rules())};
  const std::string payload = described.encode();
  const Record record =
      assign_position({.stamp = stamp, .type = RecordType::ruleset, .payload = payload});
  const std::vector<Transition> differences = differences_from_recorded(*replay_);
  static_cast<void>(replay_->fold().try_apply(record));
  replay_->fold().accept(record);
  frame_.add(record, differences);
  ruleset_recorded_ = true;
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

bool Writer::keeps_uptime() const { return has_uptime_timer_ && state_store().next_deadline(); }

// The record has the time of the last record, so that it comes before the timers that are overdue.
void Writer::write_downtime(Time now) {
  const Time since = std::max(state_store().time, state_store().down_until);
  if (!keeps_uptime() || since == Time::min()) return;
  // A deploy's record covers the downtime up to its own time.
  if (const Time start = last_time_before_open_.value_or(since); start < now) {
    log_->info("downtime", fmt::format("{}: no engine was running from {} to {}, which the "
                                       "AfterUptime timers do not count",
                                       journal_->name(), format_time(start), format_time(now)));
  }
  if (now > since) {
    std::ignore = apply(assign_position({.stamp = {state_store().time, Timing::measured}}),
                        {.down_until = now});
  }
  // Otherwise a clock that is set back could take the engine's time to before the downtime's end.
  if (const Time end = state_store().down_until; end > state_store().time)
    std::ignore = write({.stamp = {end, Timing::measured}});
}

void Writer::write_uptime(Time now, bool is_closing) {
  if (!keeps_uptime()) return;
  const Time since = std::max(state_store().time, state_store().down_until);
  const Duration until_deadline = state_store().next_deadline().value().time - since;
  const Duration silence =
      is_closing ? Duration(1) : std::max<Duration>(std::chrono::seconds(1), until_deadline / 10);
  if (now >= later_by(since, silence)) std::ignore = write({.stamp = {now, Timing::measured}});
}

Outcome Writer::write(Record record, Annotations annotations) {
  write_due_ticks(record.stamp);
  return apply(assign_position(record), std::move(annotations));
}

// Gives the record the next sequence number, and a time that is not before the last record's time.
Record Writer::assign_position(Record record) const {
  record.sequence = state_store().head + 1;
  if (record.stamp.timing == Timing::unknown || record.stamp.time < state_store().time) {
    record.stamp.time = state_store().time;
  }
  return record;
}

Outcome Writer::apply(Record record, Annotations annotations) {
  Fold& fold = replay_->fold();
  if (annotations.down_until) fold.add_downtime(*annotations.down_until);
  Outcome outcome = fold.try_apply(record);
  if (outcome != Outcome::applied) return outcome;
  fold.accept(record);
  if (is_host_) add_silent_changes(record, annotations);
  annotations.fails_timers = !fold.timer_failures().empty();
  for (const std::string& failure : fold.timer_failures()) log_->error("timer_failed", failure);
  const std::string encoded = annotations.empty() ? std::string() : annotations.encode();
  record.annotations = encoded;
  frame_.add(record, fold.transitions());
  if (frame_.records() % records_between_checksums == 0) add_checksums();
  outcome.sequence = record.sequence;
  if (observer_) observer_(record, fold);
  return outcome;
}

void Writer::add_silent_changes(const Record& record, Annotations& annotations) {
  const Fold& fold = replay_->fold();
  const auto changed = fold.changed();
  if (changed.empty() ||
      (changed.size() == 1 && changed[0].resource->incarnation == record.target()))
    return;
  boost::container::small_vector<Incarnation, 16> shown{record.target()};
  for (const Transition& transition : fold.transitions()) {
    if (transition.subject.resource != shown.back()) shown.push_back(transition.subject.resource);
  }
  std::ranges::sort(shown);
  for (const auto& [resource, cause] : changed) {
    if (std::ranges::binary_search(shown, resource->incarnation)) continue;
    SilentChange& change = annotations.silent_changes.emplace_back(resource->incarnation);
    if (cause.timer != StringId::empty)
      change.timer = catalog().name(Catalog::Category::timer, state_store().strings[cause.timer]);
  }
}

void Writer::add_checksums() {
  StateStore& state = replay_->fold().state_store();
  state.update_checksums(scratch_);
  for (const auto& pool : state.pools()) {
    // A machine is not in the catalog if its only creation was rolled back.
    if (std::exchange(pool->has_changed, false) &&
        catalog().has_name(Catalog::Category::machine, pool->name()))
      frame_.add_checksum(catalog().machine(*pool->machine(), Origin::driven), pool->checksum);
  }
}

void Writer::roll_back(const Savepoint& savepoint) {
  // The checksums that are taken back may also have covered changes from before the savepoint.
  for (const FrameChecksum& checksum : frame_.checksums_since(savepoint.frame)) {
    const Catalog::Entry& machine = catalog().at(checksum.machine, Catalog::Category::machine);
    replay_->fold().state_store().pool(machine.name, machine.definition).has_changed = true;
  }
  replay_->fold().roll_back(savepoint.state);
  frame_.roll_back_to(savepoint.frame);
  catalog().roll_back_to(savepoint.catalog_size);
}

bool Writer::is_permanent_snapshot_due(SnapshotPolicy policy) const {
  const StateStore& state = state_store();
  if (!snapshots_.has_records_after_permanent(state)) return false;
  if (policy == SnapshotPolicy::now) return true;
  if (policy == SnapshotPolicy::on_closing && snapshots_.is_worthwhile(state)) return true;
  // Nothing else takes a snapshot of an imported journal, and each question would replay the rest.
  if (policy == SnapshotPolicy::on_closing && !is_live_ && !snapshots_.is_quick_to_replay(state))
    return true;
  if (retention_.owner_takes_snapshots()) return false;
  if (retention_.is_prune_point_overdue(state.time, state.size())) return true;
  if (policy == SnapshotPolicy::on_closing) return false;
  if (retention_.is_prune_point_due(state.time)) return snapshots_.is_worthwhile(state);
  return snapshots_.is_periodic_due(state);
}

std::optional<FrozenSnapshot> Writer::take_snapshot(SnapshotPolicy policy) {
  const StateStore& state = state_store();
  if (!ruleset_recorded_) return std::nullopt;
  if (is_permanent_snapshot_due(policy)) {
    FrozenSnapshot frozen = snapshots_.take_permanent(state);
    // After a long silence, the temporary snapshot is the prune point for the records before it.
    if (retention_.is_prune_point_overdue(state.time, state.size())) frozen.snapshot.replaces = {};
    if (!retention_.owner_takes_snapshots()) retention_.mark_prune_point(state.time);
    return frozen;
  }
  const bool is_wanted = policy == SnapshotPolicy::on_closing ||
                         (policy == SnapshotPolicy::when_idle && snapshots_.is_cheap(state));
  if (!is_wanted || !is_live_ || retention_.owner_takes_snapshots() || snapshots_.is_current(state))
    return std::nullopt;
  return snapshots_.take_temporary(state);
}

PendingCommit Writer::take_pending(SnapshotPolicy policy) {
  PendingCommit pending = take_pending_and_freeze(policy);
  if (ReadLock no_lock; pending.snapshot) pending.snapshot->encode(no_lock);
  return pending;
}

PendingCommit Writer::take_pending_and_freeze(SnapshotPolicy policy) {
  if (frame_.records() > 0) add_checksums();
  PendingCommit pending{.commit = frame_.take()};
  if (pending.commit.records > 0) pending.commit.catalog = catalog().take_unwritten();
  pending.commit.replaced_catalog = std::exchange(replaced_catalog_, {});
  pending.commit.attachment_indexes = std::exchange(attachment_indexes_, {});
  pending.commit.snapshot = std::exchange(opening_snapshot_, std::nullopt);
  if (is_live_) {
    // A prune may follow this commit, and must not go by an old reading of the system clock.
    if (policy != SnapshotPolicy::when_due && !clock_.is_given()) static_cast<void>(now());
    pending.commit.clock_note = clock_.take_unwritten_note();
  }
  retention_.count_frame(pending.commit, state_store().time);
  replay_->fold().state_store().sweep_unused_strings();
  pending.snapshot = take_snapshot(policy);
  pending.is_snapshot_current = snapshots_.is_current(state_store());
  return pending;
}

void Writer::store(const PendingCommit& pending) const {
  const Sequence head = commit_frame(*journal_, pending.commit, SyncMode::sync);
  if (pending.snapshot) journal_->put_snapshot(pending.snapshot->snapshot);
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
