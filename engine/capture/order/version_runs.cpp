#include "engine/capture/order/version_runs.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "engine/capture/kube/newest_time.hpp"

namespace recount::capture {
namespace {

// The clocks of a cluster's API servers differ, and a response may be logged late.
constexpr std::chrono::seconds stream_tolerance(10);
// Users give the time of a dump only roughly, and taking a dump takes a while.
constexpr std::chrono::minutes dump_tolerance(5);

class RunSplitter {
 public:
  RunSplitter(const Spool& spool, const DumpTimeline& timeline)
      : spool_(&spool), timeline_(&timeline) {}

  std::vector<VersionRun> split(std::vector<SortKey> keys) {
    std::vector<const SortKey*> dated;
    for (const SortKey& key : keys) {
      if (is_dated(key)) dated.push_back(&key);
    }
    std::ranges::sort(dated, {}, [this](const SortKey* key) { return position_of(*key); });
    for (const SortKey* key : dated) follow(*key);
    std::vector<VersionRun> runs(starts_.size() + 1);
    if (starts_.empty()) {
      runs.front().keys = std::move(keys);
      return runs;
    }
    for (std::size_t run = 1; const Start& start : starts_) {
      if (!start.is_after_absence && !start.key->is_journaled) runs[run].went_back = *start.key;
      ++run;
    }
    for (const SortKey* key : dated) {
      if (keeps_its_time(*key)) runs_by_version_[{key->uid, key->version}].insert(run_at(*key));
    }
    for (const SortKey& key : keys) runs[run_of(key)].keys.push_back(key);
    return runs;
  }

 private:
  using Position = std::tuple<Time, bool, std::uint64_t, std::uint64_t>;
  struct Start {
    const SortKey* key = nullptr;
    bool is_after_absence = false;  // the run starts after the key, and not with it
  };
  struct Highest {
    const SortKey* key = nullptr;
    std::uint64_t version = 0;
  };

  [[nodiscard]] bool is_from_new_dump(const SortKey& key) const {
    return key.source == CaptureType::dump && !key.is_journaled && !key.is_measured() &&
           timeline_->part_of(key).type != SourcePart::Type::stream;
  }
  [[nodiscard]] Stamp seen_at(const SortKey& key) const {
    return is_from_new_dump(key) ? timeline_->part_of(key).list.stamp : key.stamp;
  }
  [[nodiscard]] bool is_in_new_list(const SortKey& key) const {
    return is_from_new_dump(key) && timeline_->part_of(key).is_new_list();
  }
  // A single object says too little about a restore, even if the user has dated it.
  [[nodiscard]] bool has_measured_time(const SortKey& key) const {
    return key.is_measured() || (is_in_new_list(key) && seen_at(key).timing == Timing::measured);
  }
  [[nodiscard]] bool follows_restore(const SortKey& key) const {
    return is_in_new_list(key) && timeline_->part_of(key).follows_restore;
  }
  [[nodiscard]] bool keeps_its_time(const SortKey& key) const {
    return key.is_journaled || has_measured_time(key) || follows_restore(key);
  }
  [[nodiscard]] bool is_dated(const SortKey& key) const {
    return keeps_its_time(key) || is_in_new_list(key);
  }
  // The journal's keys keep their order, and come before new keys of the same time.
  [[nodiscard]] Position position_of(const SortKey& key) const {
    return {seen_at(key).time, !key.is_journaled, key.is_journaled ? 0 : key.version,
            key.arrival()};
  }

  // Whether an undated object shows that it was written well after the measured key. A clock that
  // runs fast would have left its timestamp in the measured version too.
  [[nodiscard]] bool has_timestamp_after(const SortKey& key, const SortKey& measured) const {
    if (key.stamp.time <= later_by(seen_at(measured).time, dump_tolerance) ||
        key.stamp.time > seen_at(key).time || !measured.is_state())
      return false;
    JsonParser parser;
    return newest_time(parser.parse(spool_->load(measured).json)) < key.stamp.time;
  }

  // Whether the key has a lower version than a key that is known to be earlier.
  [[nodiscard]] bool goes_back(const SortKey& key) const {
    if (!key.is_state() || !key.is_numbered) return false;
    if (follows_restore(key)) return key.version < highest_.version;
    if (key.is_journaled) return key.version < highest_journaled_.version;
    if (key.version >= highest_measured_.version) return false;
    const SortKey& earlier = *highest_measured_.key;
    if (!has_measured_time(key)) return has_timestamp_after(key, earlier);
    const int dumps =
        int(key.source == CaptureType::dump) + int(earlier.source == CaptureType::dump);
    const Time seen = dumps == 0 ? std::min(key.requested, key.stamp.time) : seen_at(key).time;
    const std::array<Duration, 3> tolerance{stream_tolerance, dump_tolerance, Duration()};
    return seen > later_by(seen_at(earlier).time, tolerance.at(static_cast<std::size_t>(dumps)));
  }

  void follow(const SortKey& key) {
    const bool is_absence = key.is_journaled && (key.is_absence() || key.is_manifest);
    if (is_absence || goes_back(key)) {
      starts_.push_back({.key = &key, .is_after_absence = is_absence});
      highest_ = highest_measured_ = highest_journaled_ = {};
      if (is_absence) return;
    }
    raise(highest_, key);
    if (has_measured_time(key)) raise(highest_measured_, key);
    if (key.is_journaled) raise(highest_journaled_, key);
  }

  // A removal is one more write, whether or not it shows its version.
  static void raise(Highest& highest, const SortKey& key) {
    if (key.is_state() && key.is_numbered && key.version > highest.version) {
      highest = {&key, key.version};
    } else if (key.form == Form::removal && highest.key != nullptr && highest.key->is_state()) {
      highest = {&key, std::max(highest.version + 1, key.is_numbered ? key.version : 0)};
    }
  }

  [[nodiscard]] std::size_t run_at(const SortKey& key) const {
    const auto next = std::ranges::partition_point(starts_, [&](const Start& start) {
      const auto order = position_of(*start.key) <=> position_of(key);
      return start.is_after_absence ? std::is_lt(order) : std::is_lteq(order);
    });
    return static_cast<std::size_t>(next - starts_.begin());
  }

  // A key whose time is only an estimate joins the run that has the same version, if there is one.
  [[nodiscard]] std::size_t run_of(const SortKey& key) const {
    const std::size_t by_time = run_at(key);
    if (keeps_its_time(key) ||
        (is_in_new_list(key) && by_time > 0 && starts_[by_time - 1].is_after_absence))
      return by_time;
    const auto runs = runs_by_version_.find({key.uid, key.version});
    return runs == runs_by_version_.end() || runs->second.contains(by_time)
               ? by_time
               : *runs->second.rbegin();
  }

  const Spool* spool_;
  const DumpTimeline* timeline_;
  std::vector<Start> starts_;
  // The highest versions so far in the current run.
  Highest highest_;
  Highest highest_measured_;
  Highest highest_journaled_;
  std::map<std::pair<std::uint64_t, std::uint64_t>, std::set<std::size_t>> runs_by_version_;
};

}  // namespace

std::vector<VersionRun> split_into_runs(std::vector<SortKey> keys, const Spool& spool,
                                        const DumpTimeline& timeline) {
  return RunSplitter(spool, timeline).split(std::move(keys));
}

}  // namespace recount::capture
