#include "engine/capture/history.hpp"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include <fmt/core.h>

namespace recount::capture {
namespace {

// Entries with the same identity state the same fact.
auto identity_of(const Entry& entry) {
  if (entry.form == Form::removal && entry.uid != 0) return std::tuple(entry.form, entry.uid, 0UL);
  if (entry.version == 0) return std::tuple(entry.form, entry.uid, entry.content);
  return std::tuple(entry.is_state() ? Form::object : entry.form, entry.uid, entry.version);
}

// Of two records of one fact, the one that sorts first is kept.
auto preference_of(const Entry& entry) {
  return std::tuple(!entry.is_journaled, entry.form, entry.source, entry.stamp.timing,
                    entry.stamp.time, entry.content, entry.arrival());
}

class Historian {
 public:
  Historian(const Spool& spool, Tally& tally) : spool_(&spool), tally_(&tally) {}

  std::vector<Entry> run(const std::vector<Entry>& entries) {
    std::vector<Entry> asides;
    std::vector<Entry> removals;
    for (const Entry& entry : without_duplicates(entries)) {
      if (entry.form == Form::removal && entry.uid != 0) {
        removals.push_back(entry);
      } else if (entry.is_state() || (!entry.is_measured() && entry.form != Form::missed)) {
        history_.push_back(entry);
      } else {
        asides.push_back(entry);
      }
    }
    sort_versions();
    slot_in(std::move(asides));
    for (const Entry& removal : removals) end_incarnation(removal);
    return about_what_exists();
  }

 private:
  std::vector<Entry> without_duplicates(const std::vector<Entry>& entries) {
    std::vector<Entry> distinct;
    std::map<decltype(identity_of(Entry())), std::size_t> positions;
    for (const Entry& entry : entries) {
      const auto [known, is_new] = positions.try_emplace(identity_of(entry), distinct.size());
      if (is_new) {
        distinct.push_back(entry);
      } else {
        merge(distinct[known->second], entry);
      }
    }
    return distinct;
  }

  // The fuller record is kept, and takes the first measured time of either.
  void merge(Entry& kept, Entry other) {
    if (preference_of(other) < preference_of(kept)) std::swap(kept, other);
    if (!other.is_journaled) tally_->skip(a_duplicate);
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
    if (std::ranges::all_of(history_, &Entry::is_numbered)) {
      std::ranges::stable_sort(history_, {}, &Entry::version);
      return;
    }
    for (Entry& entry : history_) entry.is_numbered = false;
    if (std::ranges::all_of(history_, &Entry::is_measured)) {
      std::ranges::stable_sort(history_, {}, [](const Entry& entry) { return entry.stamp.time; });
    }
  }

  // Audit records with no version go in by their time. A response can be logged after the writes
  // that it set off, so what counts is when it was requested.
  void slot_in(std::vector<Entry> asides) {
    std::ranges::stable_sort(asides, {}, &Entry::requested);
    std::erase_if(asides, [this](const Entry& aside) { return dates_a_watched_deletion(aside); });
    const std::vector<Entry> versions = std::exchange(history_, {});
    auto next = versions.begin();
    for (const Entry& aside : asides) {
      for (; next != versions.end() && next->stamp.time <= aside.requested; ++next) {
        history_.push_back(*next);
      }
      history_.push_back(aside);
    }
    history_.insert(history_.end(), next, versions.end());
  }

  // A watch shows what an eviction did, and only the audit log shows exactly when.
  bool dates_a_watched_deletion(const Entry& request) {
    constexpr std::chrono::seconds close_by(2);
    if (request.form != Form::deleting || request.is_journaled) return false;
    for (const Entry* previous = nullptr; Entry & entry : history_) {
      const Entry* before = std::exchange(previous, &entry);
      const bool starts = entry.is_deleting && (before == nullptr || !before->is_deleting);
      if (!starts || entry.source == Source::audit || !entry.stamp.known() ||
          std::chrono::abs(entry.stamp.time - request.stamp.time) > close_by) {
        continue;
      }
      if (!entry.is_journaled && !entry.is_measured()) entry.stamp = request.stamp;
      tally_->skip(a_duplicate);
      return true;
    }
    return false;
  }

  void end_incarnation(const Entry& removal) {
    const auto last = std::find_if(history_.rbegin(), history_.rend(), [&](const Entry& entry) {
      return entry.uid == removal.uid && entry.is_state();
    });
    if (last == history_.rend()) return tally_->skip(never_shown);
    const auto place = std::find_if(last.base(), history_.end(), [&](const Entry& entry) {
      return entry.is_state() || entry.requested > removal.stamp.time;
    });
    history_.insert(place, removal);
  }

  std::vector<Entry> about_what_exists() {
    std::vector<Entry> kept;
    bool exists = false;
    std::uint64_t uid = 0;
    for (const Entry& entry : history_) {
      if (entry.form == Form::object) {
        exists = true;
        uid = entry.uid;
      } else if (entry.form != Form::gap && entry.form != Form::listed &&
                 (!exists || (uid != 0 && entry.uid != 0 && entry.uid != uid))) {
        tally_->skip(entry.form == Form::unseen ? content_unknown : never_shown);
        continue;
      }
      if (entry.form == Form::removal) exists = false;
      kept.push_back(entry);
    }
    return kept;
  }

  const Spool* spool_;
  Tally* tally_;
  std::vector<Entry> history_;
};

}  // namespace

std::vector<Entry> history_of(const std::vector<Entry>& entries, const Spool& spool, Tally& tally) {
  return Historian(spool, tally).run(entries);
}

}  // namespace recount::capture
