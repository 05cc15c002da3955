#include "engine/capture/order/object_history.hpp"

#include <algorithm>
#include <map>
#include <ranges>
#include <tuple>
#include <utility>

#include <fmt/core.h>

#include "engine/capture/order/version_runs.hpp"

namespace recount::capture {
namespace {

// Two keys with the same identity state the same fact.
auto identity_of(const SortKey& key) {
  if (key.form == Form::removal && key.uid != 0) return std::tuple(key.form, key.uid, 0UL);
  if (key.version == 0) return std::tuple(key.form, key.uid, key.content);
  return std::tuple(key.is_state() ? Form::object : key.form, key.uid, key.version);
}

// Orders the keys of one VersionRun.
class RunSorter {
 public:
  RunSorter(const Spool& spool, const DumpTimeline& timeline, ImportStats& stats)
      : spool_(&spool), timeline_(&timeline), stats_(&stats) {}

  // One object may have millions of versions, so these steps make few copies and use no linear
  // searches.
  std::vector<SortKey> run(std::vector<SortKey> keys) {
    history_ = std::move(keys);
    drop_duplicates();
    std::map<std::uint64_t, SortKey> removals;  // by uid
    // Set aside the keys that cannot be ordered by resourceVersion. They are inserted again below.
    std::vector<SortKey> unversioned;
    std::erase_if(history_, [&](const SortKey& key) {
      if (key.form == Form::removal && key.uid != 0) return removals.emplace(key.uid, key).second;
      if (key.is_state() || (!key.is_measured() && key.form != Form::missed)) return false;
      unversioned.push_back(key);
      return true;
    });
    sort_versions();
    date_watched_deletions(unversioned);
    insert_by_time(std::move(unversioned));
    insert_removals(std::move(removals));
    return std::move(history_);
  }

 private:
  [[nodiscard]] bool is_same_fact(const SortKey& left, const SortKey& right) const {
    return identity_of(left) == identity_of(right) &&
           (left.version != 0 || left.form != Form::object ||
            !spool_->hide_different_values(left, right));
  }

  // Release 1.0 hid other values, so the objects that it stored read differently.
  [[nodiscard]] bool are_in_conflict(const SortKey& left, const SortKey& right) const {
    if (left.form != Form::object || right.form != Form::object) return false;
    if (left.content == right.content) return spool_->hide_different_values(left, right);
    const auto is_from_format_1 = [this](const SortKey& key) {
      const Observation observation = spool_->load(key);
      return observation.is_format_1 || observation.was_format_1;
    };
    return is_from_format_1(left) == is_from_format_1(right);
  }

  // When two observations state the same fact, the one whose preference sorts first is kept. Of two
  // dumps that is the earlier one. If their content differs, one was edited by hand, and that is
  // more likely one with no status, or a file of one object.
  [[nodiscard]] auto preference_of(const SortKey& key, bool is_conflict) const {
    const SourcePart& part = timeline_->part_of(key);
    const bool is_dump = key.source == CaptureType::dump;
    return std::tuple(!key.is_journaled, key.form, key.source, is_conflict && !key.has_status,
                      is_conflict && is_dump && part.type != SourcePart::Type::list,
                      is_dump ? part.list.stamp.known().value_or(Time::max()) : Time(),
                      key.stamp.timing, key.stamp.time, key.content, key.arrival());
  }

  // A fact keeps the position at which it first arrived.
  void drop_duplicates() {
    std::ranges::sort(history_, {}, [](const SortKey& key) {
      return std::pair(identity_of(key), key.arrival());
    });
    std::size_t distinct = 0;
    for (const SortKey& key : history_) {
      if (distinct > 0 && is_same_fact(history_[distinct - 1], key)) {
        merge(history_[distinct - 1], key);
      } else {
        history_[distinct++] = key;
      }
    }
    history_.resize(distinct);
    std::ranges::sort(history_, {}, [](const SortKey& key) { return key.rank.arrival; });
  }

  // Merges two observations of one fact, and keeps the one that `preference_of` puts first. If the
  // dropped observation has a time from an audit log, that time replaces a later or unmeasured one.
  void merge(SortKey& kept, SortKey other) {
    spool_->hash_content(kept);
    spool_->hash_content(other);
    const bool is_conflict = are_in_conflict(kept, other);
    if (preference_of(other, is_conflict) < preference_of(kept, is_conflict))
      std::swap(kept, other);
    kept.rank.arrival = std::min(kept.rank.arrival, other.rank.arrival);
    if (!other.is_journaled) stats_->skip(reason_duplicate);
    if (is_conflict) {
      const Observation first = spool_->load(kept);
      stats_->warn(
          fmt::format("{}: conflict: {} differs from {}, which has the same uid and "
                      "resourceVersion and was kept",
                      spool_->load(other).where(), to_string(first.name), first.where()));
    }
    if (kept.is_journaled) return;
    kept.is_creation = kept.is_creation || other.is_creation;
    if (other.is_measured() && other.source == CaptureType::audit &&
        (!kept.is_measured() || other.stamp.time < kept.stamp.time)) {
      kept.stamp = other.stamp;
      kept.source = other.source;
    }
    if (other.is_numbered && (!kept.is_numbered || other.version > kept.version)) {
      kept.version = other.version;
      kept.is_numbered = true;
    }
  }

  void sort_versions() {
    if (std::ranges::all_of(history_, &SortKey::is_numbered)) {
      std::ranges::stable_sort(history_, {}, &SortKey::version);
      return;
    }
    for (SortKey& key : history_) key.is_numbered = false;
    if (std::ranges::all_of(history_, &SortKey::is_measured)) {
      std::ranges::stable_sort(history_, {}, [](const SortKey& key) { return key.stamp.time; });
    }
  }

  // A watch shows the result of an eviction, but only the audit log shows its exact time. If both
  // show the same deletion, give the audit time to the watched version, and drop the audit record.
  void date_watched_deletions(std::vector<SortKey>& unversioned) {
    constexpr std::chrono::seconds tolerance(2);
    std::multimap<Time, SortKey*> starts;
    for (bool was_deleting = false; SortKey & key : history_) {
      if (!std::exchange(was_deleting, key.is_deleting) && key.is_deleting &&
          key.source != CaptureType::audit) {
        starts.emplace(key.stamp.time, &key);
      }
    }
    std::erase_if(unversioned, [&](const SortKey& request) {
      if (request.form != Form::deleting || request.is_journaled) return false;
      const auto start = starts.lower_bound(request.stamp.time - tolerance);
      if (start == starts.end() || start->first > request.stamp.time + tolerance) return false;
      SortKey& watched = *start->second;
      if (!watched.is_journaled && !watched.is_measured()) watched.stamp = request.stamp;
      stats_->skip(reason_duplicate);
      return true;
    });
  }

  // Inserts the audit records that have no resourceVersion, by time. It uses the time of the
  // request, because a response can be logged after the writes that the request triggered.
  void insert_by_time(std::vector<SortKey> unversioned) {
    if (unversioned.empty()) return;
    std::ranges::stable_sort(unversioned, {}, &SortKey::requested);
    const std::vector<SortKey> versions = std::exchange(history_, {});
    auto next = versions.begin();
    for (const SortKey& request : unversioned) {
      for (; next != versions.end() && next->stamp.time <= request.requested; ++next)
        history_.push_back(*next);
      history_.push_back(request);
    }
    history_.insert(history_.end(), next, versions.end());
  }

  // Inserts each removal after the last version of its uid, and after any other requests that were
  // made before the removal.
  void insert_removals(std::map<std::uint64_t, SortKey> removals) {
    if (removals.empty()) return;
    const std::vector<SortKey> keys = std::exchange(history_, {});
    std::map<const SortKey*, SortKey> by_last_version;
    for (const SortKey& key : keys | std::views::reverse) {
      if (!key.is_state()) continue;
      if (const auto removal = removals.extract(key.uid))
        by_last_version.emplace(&key, removal.mapped());
    }
    // A removal with no version in this run may follow a version in the run before.
    for (const SortKey& removal : removals | std::views::values) history_.push_back(removal);
    const SortKey* pending_removal = nullptr;
    for (const SortKey& key : keys) {
      if (pending_removal != nullptr &&
          (key.is_state() || key.requested > pending_removal->stamp.time)) {
        history_.push_back(*std::exchange(pending_removal, nullptr));
      }
      history_.push_back(key);
      if (const auto removal = by_last_version.find(&key); removal != by_last_version.end())
        pending_removal = &removal->second;
    }
    if (pending_removal != nullptr) history_.push_back(*pending_removal);
  }

  const Spool* spool_;
  const DumpTimeline* timeline_;
  ImportStats* stats_;
  std::vector<SortKey> history_;
};

// Drops the keys that describe a change to an object that does not exist at that point of the
// history, or that has a different uid.
void drop_if_object_unknown(std::vector<SortKey>& history, const Spool& spool, ImportStats& stats) {
  bool exists = false;
  std::uint64_t uid = 0;
  std::size_t kept = 0;
  for (const SortKey& key : history) {
    if (key.form == Form::object) {
      exists = true;
      uid = key.uid;
    } else if ((key.form < Form::gap || key.form == Form::missed) &&
               (!exists || (uid != 0 && key.uid != 0 && key.uid != uid))) {
      if (key.is_journaled) continue;
      key.form == Form::unseen ? stats.skip_unlogged_write(spool.load(key).file)
                               : stats.skip(reason_unknown_object);
      continue;
    }
    if (key.form == Form::removal) exists = false;
    history[kept++] = key;
  }
  history.resize(kept);
}

}  // namespace

std::vector<SortKey> build_history(std::vector<SortKey> keys, const Spool& spool,
                                   const DumpTimeline& timeline, ImportStats& stats,
                                   std::optional<SortKey>& went_back) {
  std::vector<SortKey> history;
  for (VersionRun& run : split_into_runs(std::move(keys), spool, timeline)) {
    if (!went_back) went_back = run.went_back;
    std::vector<SortKey> sorted = RunSorter(spool, timeline, stats).run(std::move(run.keys));
    if (history.empty()) {
      history = std::move(sorted);
    } else {
      history.insert(history.end(), sorted.begin(), sorted.end());
    }
  }
  drop_if_object_unknown(history, spool, stats);
  return history;
}

}  // namespace recount::capture
