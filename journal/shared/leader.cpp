#include "journal/shared/leader.hpp"

#include <numeric>

#include <fmt/core.h>

namespace recount::journal {

Leader::Leader(Journal& cache, Appender& appender, Lease& lease)
    : cache_(&cache),
      appender_(&appender),
      lease_(&lease),
      head_at_claim_(cache.head()),
      state_(CacheState::of(cache).value()),
      catalog_size_(cache.catalog().size()) {
  appender.continue_after(state_.last);
  append_entry(TermEntry{appender.holder()});
  store({});
  cache.set_replicator(this);
}

CacheState Leader::state() {
  const std::scoped_lock lock(mutex_);
  return state_;
}

void Leader::append_entry(const Entry& entry) {
  cache_->check_not_failed();
  state_.last = appender_->append(encode_entry(appender_->epoch(), entry), cache_->head());
}

// A cache that has missed an entry is marked as failed, so no later entry can follow.
void Leader::store(const Commit& commit) {
  cache_->store_commit(commit, state_.encode());
  entries_in_log_ = static_cast<std::uint64_t>(state_.last.position) -
                    static_cast<std::uint64_t>(state_.prune.trimmed);
}

void Leader::append(const Commit& commit) {
  std::optional<SeedId> snapshot;
  if (commit.snapshot) {
    snapshot = appender_->upload(commit.snapshot->bytes, commit.snapshot->sequence, false,
                                 Appender::Pace::full_speed);
  }
  const std::scoped_lock lock(mutex_);
  cache_->check_not_failed();
  state_.last =
      appender_->append(encode_commit(appender_->epoch(), commit, catalog_size_, snapshot),
                        cache_->head() + commit.records);
  catalog_size_ += commit.catalog.size();
  if (snapshot) state_.add_snapshot(*snapshot);
  store(commit);
}

void Leader::put_cursor(std::string_view name, std::optional<Sequence> position) {
  const std::scoped_lock lock(mutex_);
  // The log is pruned before the cache is.
  if (const Sequence base = state_.prune.seed.record; position && *position < base) {
    throw PrunedError(
        fmt::format("{}: the requested history has been pruned; the journal starts at record {}",
                    cache_->name(), number(base)));
  }
  Cursors cursors = cache_->cursors();
  cursors.erase(std::string(name));
  if (position) cursors.emplace(name, *position);
  append_entry(CursorsEntry{cursors});
  cache_->store_cursors(cursors);
  store({});
}

// The log gets every permanent snapshot, because a journal can be pruned only up to a snapshot. A
// new replica could not take those of the past itself, if other rules wrote the records.
void Leader::put_snapshot(const Snapshot& snapshot) {
  const std::scoped_lock lock(snapshot_mutex_);
  cache_->store_snapshot(snapshot);
  if (!snapshot.is_temporary) share_snapshot(snapshot, Appender::Pace::half_speed);
}

void Leader::share_newest_snapshot(Appender::Pace pace) {
  const std::scoped_lock lock(snapshot_mutex_);
  std::optional<Snapshot> newest = cache_->snapshot(cache_->head(), state().last_snapshot);
  if (!newest) return;
  newest->is_temporary = true;
  share_snapshot(*newest, pace);
}

void Leader::share_snapshot(const Snapshot& snapshot, Appender::Pace pace) {
  const SeedId seed =
      appender_->upload(snapshot.bytes, snapshot.sequence, snapshot.is_temporary, pace);
  const std::scoped_lock lock(mutex_);
  append_entry(SnapshotEntry{seed});
  if (state_.add_snapshot(seed) != Sequence::none) may_have_unused_ = true;
  store({});
}

// Returns the first entry whose head is at least that record, and whether it is the log's first.
std::pair<StoredEntry, bool> Leader::find_first_entry_reaching(Sequence head) {
  const auto entry_at = [this](std::uint64_t position) {
    const std::optional<Page> page =
        appender_->with_bulk_log([&](SharedLog& log) { return log.read(Position{position}, 1); });
    return page && !page->entries.empty() ? page->entries.front() : StoredEntry();
  };
  const CacheState known = state();
  auto low = static_cast<std::uint64_t>(known.prune.trimmed);
  for (auto high = static_cast<std::uint64_t>(known.last.position); low < high;) {
    const std::uint64_t middle = std::midpoint(low, high);
    entry_at(middle).head < head ? low = middle + 1 : high = middle;
  }
  return {entry_at(low), Position{low} == known.prune.trimmed};
}

// The seed starts at an entry of its own, so that a late trim for an earlier seed cannot replace
// it. No later entry refers to an earlier seed, because the caller holds `snapshot_mutex_`.
PruneEntry Leader::upload_history(const Store::Write& changes, Sequence base) {
  std::unique_lock lock(mutex_);
  append_entry(CursorsEntry{cache_->cursors()});
  store({});
  const CacheState known = state_;
  const Sequence head = cache_->head();
  lock.unlock();
  const BaseSeed seed = BaseSeed::with_history(*cache_, changes, known.last, head);
  SeedId uploaded = appender_->upload(seed.encode(), base, false, Appender::Pace::half_speed);
  uploaded.has_history = true;
  uploaded.erased_by = known.prune.seed.erased_by;
  return {known.last.position, uploaded};
}

// The log can be trimmed only at the end of an entry. If the new base is among the records that a
// seed holds, a new seed holds the rest of them.
bool Leader::prune(const Base& to, const Store::Write& changes) {
  const SeedId old_seed = state().prune.seed;
  if (to.sequence <= old_seed.record) return true;
  const auto [reaching, is_first] = find_first_entry_reaching(to.sequence);
  std::unique_lock snapshot_lock(snapshot_mutex_, std::defer_lock);
  PruneEntry entry;
  if (is_first && old_seed.has_history) {
    snapshot_lock.lock();
    entry = upload_history(changes, to.sequence);
  } else if (reaching.head == to.sequence) {
    entry = {reaching.id.position,
             appender_->upload(BaseSeed::of(*cache_, to, reaching.id).encode(), to.sequence, false,
                               Appender::Pace::half_speed)};
    entry.seed.erased_by = old_seed.erased_by;
  } else {
    return false;
  }
  {
    const std::scoped_lock lock(mutex_);
    if (to.sequence > cache_->prune_limit()) return false;
    append_entry(entry);
    state_.add_prune(entry);
    store({});
  }
  may_have_unused_ = true;
  delete_unused();
  return true;
}

// The trim is what makes the erasure take effect, and makes the standbys fill their caches again.
// This cache counts as erased only once its files are, so a crash before that refills it too.
void Leader::rewrite(const Store::Write& changes, Sequence record,
                     const std::function<void()>& change_cache) {
  const std::scoped_lock snapshot_lock(snapshot_mutex_);
  PruneEntry entry = upload_history(changes, cache_->base());
  entry.seed.erased_by = record;
  appender_->trim(entry.trimmed, entry.seed);
  change_cache();
  const std::scoped_lock lock(mutex_);
  state_.add_prune(entry);
  store({});
  may_have_unused_ = true;
}

bool Leader::delete_unused() {
  const std::scoped_lock lock(delete_mutex_);
  if (!may_have_unused_.exchange(false)) return false;
  const CacheState known = state();
  const auto& [trimmed, seed] = known.prune;
  if (trimmed > published_trim_) appender_->trim(trimmed, seed);
  published_trim_ = trimmed;
  UnusedSeeds seeds{.before = seed.record,
                    .temporary_before = known.last_snapshot,
                    .epoch = appender_->epoch(),
                    .after = head_at_claim_};
  if (seed.has_history) seeds.stored_before = {seed.epoch, seed.serial};
  if (appender_->with_bulk_log([&](SharedLog& log) { return log.delete_unused(seeds); }))
    may_have_unused_ = true;
  return may_have_unused_;
}

// With a snapshot at the last record, any next build can take over, as after a clean close.
void Leader::hand_over() {
  try {
    if (!lease_->has_ended()) share_newest_snapshot(Appender::Pace::full_speed);
  } catch (const Deposed&) {  // NOLINT(bugprone-empty-catch): every record is in the log
  }
  appender_->release();
  // Wait for a write to the cache that another thread has begun.
  const std::scoped_lock lock(snapshot_mutex_, mutex_);
}

}  // namespace recount::journal
