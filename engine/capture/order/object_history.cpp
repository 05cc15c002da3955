#include "engine/capture/order/object_history.hpp"

#include <algorithm>
#include <map>
#include <ranges>
#include <tuple>
#include <utility>

#include <fmt/core.h>

namespace recount::capture {
namespace {

// Entries with the same identity state the same fact.
auto identity_of(const SortKey& entry) {
  if (entry.form == Form::removal && entry.uid != 0) return std::tuple(entry.form, entry.uid, 0UL);
  if (entry.version == 0) return std::tuple(entry.form, entry.uid, entry.content);
  return std::tuple(entry.is_state() ? Form::object : entry.form, entry.uid, entry.version);
}

// Of two records of one fact, the one that sorts first is kept.
auto preference_of(const SortKey& entry) {
  return std::tuple(!entry.is_journaled, entry.form, entry.source, entry.stamp.timing,
                    entry.stamp.time, entry.content, entry.arrival());
}

class ObjectHistory {
 public:
  ObjectHistory(const Spool& spool, ImportStats& tally) : spool_(&spool), tally_(&tally) {}

  // One object may have millions of versions, so this keeps few copies, and never searches.
  std::vector<SortKey> run(std::vector<SortKey> entries) {
    history_ = std::move(entries);
    drop_duplicates();
    std::map<std::uint64_t, SortKey> removals;  // by uid
    std::vector<SortKey> asides;
    std::erase_if(history_, [&](const SortKey& entry) {
      if (entry.form == Form::removal && entry.uid != 0)
        return removals.emplace(entry.uid, entry).second;
      if (entry.is_state() || (!entry.is_measured() && entry.form != Form::missed)) return false;
      asides.push_back(entry);
      return true;
    });
    sort_versions();
    date_watched_deletions(asides);
    slot_in(std::move(asides));
    end_incarnations(std::move(removals));
    keep_about_what_exists();
    return std::move(history_);
  }

 private:
  // A fact stays where it first arrived.
  void drop_duplicates() {
    std::ranges::sort(history_, {}, [](const SortKey& entry) {
      return std::pair(identity_of(entry), entry.arrival());
    });
    std::size_t distinct = 0;
    for (const SortKey& entry : history_) {
      if (distinct > 0 && identity_of(history_[distinct - 1]) == identity_of(entry)) {
        merge(history_[distinct - 1], entry);
      } else {
        history_[distinct++] = entry;
      }
    }
    history_.resize(distinct);
    std::ranges::sort(history_, {}, [](const SortKey& entry) { return entry.rank.arrival; });
  }

  // The fuller record is kept, and takes the first measured time of either.
  void merge(SortKey& kept, SortKey other) {
    spool_->hash_content(kept);
    spool_->hash_content(other);
    if (preference_of(other) < preference_of(kept)) std::swap(kept, other);
    kept.rank.arrival = std::min(kept.rank.arrival, other.rank.arrival);
    if (!other.is_journaled) tally_->skip(reason_duplicate);
    if (kept.form == Form::object && other.form == Form::object && kept.content != other.content) {
      const Observation first = spool_->load(kept);
      tally_->warn(
          fmt::format("{}: conflict: {} differs from {}, which has the same uid and "
                      "resourceVersion and was kept",
                      spool_->load(other).where(), to_string(first.name), first.where()));
    }
    if (kept.is_journaled) return;
    kept.is_creation = kept.is_creation || other.is_creation;
    if (other.is_measured() && other.source == Source::audit &&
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
    for (SortKey& entry : history_) entry.is_numbered = false;
    if (std::ranges::all_of(history_, &SortKey::is_measured)) {
      std::ranges::stable_sort(history_, {}, [](const SortKey& entry) { return entry.stamp.time; });
    }
  }

  // A watch shows what an eviction did, and only the audit log shows exactly when.
  void date_watched_deletions(std::vector<SortKey>& asides) {
    constexpr std::chrono::seconds close_by(2);
    std::multimap<Time, SortKey*> starts;
    for (bool was_deleting = false; SortKey & entry : history_) {
      if (!std::exchange(was_deleting, entry.is_deleting) && entry.is_deleting &&
          entry.source != Source::audit) {
        starts.emplace(entry.stamp.time, &entry);
      }
    }
    std::erase_if(asides, [&](const SortKey& request) {
      if (request.form != Form::deleting || request.is_journaled) return false;
      const auto start = starts.lower_bound(request.stamp.time - close_by);
      if (start == starts.end() || start->first > request.stamp.time + close_by) return false;
      SortKey& watched = *start->second;
      if (!watched.is_journaled && !watched.is_measured()) watched.stamp = request.stamp;
      tally_->skip(reason_duplicate);
      return true;
    });
  }

  // Audit records with no version go in by their time. A response can be logged after the writes
  // that it set off, so what counts is when it was requested.
  void slot_in(std::vector<SortKey> asides) {
    if (asides.empty()) return;
    std::ranges::stable_sort(asides, {}, &SortKey::requested);
    const std::vector<SortKey> versions = std::exchange(history_, {});
    auto next = versions.begin();
    for (const SortKey& aside : asides) {
      for (; next != versions.end() && next->stamp.time <= aside.requested; ++next)
        history_.push_back(*next);
      history_.push_back(aside);
    }
    history_.insert(history_.end(), next, versions.end());
  }

  // A removal follows the last version of its uid, and whatever else was asked of that before it.
  void end_incarnations(std::map<std::uint64_t, SortKey> removals) {
    if (removals.empty()) return;
    const std::vector<SortKey> entries = std::exchange(history_, {});
    std::map<const SortKey*, SortKey> by_last_version;
    for (const SortKey& entry : entries | std::views::reverse) {
      if (!entry.is_state()) continue;
      if (const auto removal = removals.extract(entry.uid))
        by_last_version.emplace(&entry, removal.mapped());
    }
    for (std::size_t left = removals.size(); left > 0; --left) tally_->skip(never_shown);
    const SortKey* due = nullptr;
    for (const SortKey& entry : entries) {
      if (due != nullptr && (entry.is_state() || entry.requested > due->stamp.time)) {
        history_.push_back(*std::exchange(due, nullptr));
      }
      history_.push_back(entry);
      if (const auto removal = by_last_version.find(&entry); removal != by_last_version.end())
        due = &removal->second;
    }
    if (due != nullptr) history_.push_back(*due);
  }

  void keep_about_what_exists() {
    bool exists = false;
    std::uint64_t uid = 0;
    std::size_t kept = 0;
    for (const SortKey& entry : history_) {
      if (entry.form == Form::object) {
        exists = true;
        uid = entry.uid;
      } else if ((entry.form < Form::gap || entry.form == Form::missed) &&
                 (!exists || (uid != 0 && entry.uid != 0 && entry.uid != uid))) {
        tally_->skip(entry.form == Form::unseen ? content_unknown : never_shown);
        continue;
      }
      if (entry.form == Form::removal) exists = false;
      history_[kept++] = entry;
    }
    history_.resize(kept);
  }

  const Spool* spool_;
  ImportStats* tally_;
  std::vector<SortKey> history_;
};

}  // namespace

std::vector<SortKey> history_of(std::vector<SortKey> entries, const Spool& spool,
                                ImportStats& tally) {
  return ObjectHistory(spool, tally).run(std::move(entries));
}

}  // namespace recount::capture
