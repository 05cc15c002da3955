#include "engine/capture/order/time_order.hpp"

#include <algorithm>
#include <map>
#include <ranges>
#include <tuple>
#include <utility>

#include "engine/capture/order/object_history.hpp"

namespace recount::capture {
namespace {

constexpr int last_tier = 100;

// Keys without a numeric resourceVersion sort before all others, and keep the order of their files.
bool by_version(const SortKey& left, const SortKey& right) {
  const auto sort_order = [](const SortKey& key) {
    return std::tuple(key.is_numbered, key.is_numbered ? key.version : 0, key.arrival());
  };
  return sort_order(left) < sort_order(right);
}

bool by_descending_version(const SortKey& high, const SortKey& low) {
  return by_version(low, high);
}

bool by_object_and_position(const SortKey& left, const SortKey& right) {
  return std::pair(left.name, left.position) < std::pair(right.name, right.position);
}

bool by_time(const SortKey& left, const SortKey& right) {
  const auto sort_order = [](const SortKey& key) {
    return std::tuple(key.stamp.timing == Timing::unknown, key.stamp.time, key.rank, key.name,
                      key.position);
  };
  return sort_order(left) < sort_order(right);
}

// Whether the key's time may still be changed by estimation.
bool needs_estimate(const SortKey& key) { return !key.is_measured() && !key.is_journaled; }

Stamp estimate(std::optional<Time> time) {
  return time ? Stamp{.time = *time, .timing = Timing::estimated} : Stamp();
}

// Lowers each estimate that is after a measured time later in the history. A key with an unknown
// time takes the time of the next key that has one.
void cap_by_later_times(std::vector<SortKey>& history) {
  std::optional<Time> measured;
  std::optional<Time> known;
  for (SortKey& key : history | std::views::reverse) {
    if (needs_estimate(key) && key.stamp.timing == Timing::unknown) key.stamp = estimate(known);
    if (needs_estimate(key) && measured && key.stamp.time > *measured)
      key.stamp = estimate(measured);
    if (key.is_measured()) measured = key.stamp.time;
    if (key.stamp.known()) known = key.stamp.time;
  }
}

}  // namespace

TimeOrder::TimeOrder(Spool& spool, ImportStats& stats, std::optional<Time> captured_at)
    : run_length_(spool.run_length()), captured_at_(captured_at), by_time_(by_time, run_length_) {
  Sorter versions(by_descending_version, run_length_);
  spool.drain([&](std::vector<SortKey>& keys) {
    files_.resize(spool.files());
    const std::optional<std::uint32_t> last_dump = scan_files(keys);
    for (std::uint32_t position = 0; SortKey & key : build_history(std::move(keys), spool, stats)) {
      key.position = position++;
      key.last_dump = last_dump;
      versions.add(key);
    }
  });
  for (std::uint32_t number = 0; File & file : files_) {
    file.newest = std::max(file.newest, spool.cluster_identity().bundle_time(number++));
    if (!file.is_stream) newest_in_dumps_ = std::max(newest_in_dumps_, file.newest);
  }
  if (captured_at_ && captured_at_ < newest_in_dumps_) {
    stats.warn("the dumps hold the time " + format_time(*newest_in_dumps_) +
               ", which is later than they are said to have been captured");
  }
  depths_ = spool.depths();
  Sorter objects(by_object_and_position, run_length_);
  estimate_streams(versions, objects);
  drain_by_object(objects, [this](std::vector<SortKey>& history) { add_object(history); });
  add_user_inputs();
}

std::optional<std::uint32_t> TimeOrder::scan_files(const std::vector<SortKey>& keys) {
  std::map<std::uint32_t, const SortKey*> first_by_file;
  const auto differ = [](const SortKey& left, const SortKey& right) {
    return left.uid != right.uid || left.version != right.version ||
           (left.version == 0 && left.content != right.content);
  };
  for (const SortKey& key : keys) {
    if (key.source != CaptureType::dump) continue;
    File& file = files_[key.file];
    if (!key.is_journaled) {
      file.newest = std::max(file.newest, key.stamp.known());
      dumps_by_scope_[key.scope].insert(key.file);
    }
    if (differ(*first_by_file.try_emplace(key.file, &key).first->second, key))
      file.is_stream = true;
  }
  for (const SortKey* first : first_by_file | std::views::values) {
    if (!first->is_journaled && std::ranges::any_of(first_by_file, [&](const auto& other) {
          return !other.second->is_journaled && differ(*first, *other.second);
        })) {
      dumps_overlap_ = true;
    }
  }
  if (first_by_file.empty()) return std::nullopt;
  return std::ranges::max(first_by_file | std::views::keys, {},
                          [this](std::uint32_t file) { return files_[file].newest; });
}

// If no object appears in two versions across the dumps, they are treated as parts of one dump and
// share its time.
Stamp TimeOrder::dump_time(std::uint32_t file) const {
  return captured_at_ ? Stamp{.time = *captured_at_, .timing = Timing::measured}
                      : estimate(dumps_overlap_ ? files_[file].newest : newest_in_dumps_);
}

// Estimates the times of watched changes. A change is no earlier than any lower resourceVersion of
// any object, and no later than any higher resourceVersion whose time was measured. The descending
// pass finds the upper bounds, and the ascending pass finds the lower bounds.
void TimeOrder::estimate_streams(Sorter& by_descending_version, Sorter& by_object) const {
  Sorter ascending(by_version, run_length_);
  Time ceiling = Time::max();
  by_descending_version.drain([&](SortKey key) {
    if (key.source == CaptureType::dump && files_[key.file].is_stream)
      key.source = CaptureType::watch;
    if (key.source == CaptureType::dump) {
      if (needs_estimate(key)) key.stamp = dump_time(key.file);
      return by_object.add(key);
    }
    if (key.is_numbered) {
      if (key.is_measured()) ceiling = std::min(ceiling, key.stamp.time);
      key.ceiling = ceiling;
    }
    ascending.add(key);
  });
  std::optional<Time> floor;
  std::optional<std::uint32_t> unnumbered_file;
  ascending.drain([&](SortKey key) {
    const auto stream = key.is_numbered ? std::nullopt : std::optional(key.file);
    if (std::exchange(unnumbered_file, stream) != stream) floor.reset();
    floor = std::max(floor, key.stamp.known());
    // The timestamps in an object are truncated to the second. A measured write that follows within
    // that error is most likely the cause of this change or a reaction to it, so its time is a
    // better estimate.
    constexpr std::chrono::milliseconds tolerance(1500);
    if (floor && later_by(*floor, tolerance) > key.ceiling) floor = key.ceiling;
    if (needs_estimate(key)) key.stamp = estimate(floor);
    by_object.add(key);
  });
}

void TimeOrder::assign_rank(SortKey& key) const {
  key.rank = {.arrival = key.arrival()};
  if (key.stamp.timing == Timing::unknown) return;
  if (key.source == CaptureType::dump) key.rank.tier = last_tier - 1 - depths_[key.kind];
  if (key.is_numbered) key.rank.version = key.version;
}

void TimeOrder::add_object(std::vector<SortKey>& history) {
  if (history.front().source == CaptureType::user) {
    std::ranges::remove_copy_if(history, std::back_inserter(user_inputs_), &SortKey::is_journaled);
    return;
  }
  cap_by_later_times(history);
  const SortKey* previous = nullptr;
  const SortKey* first_new = nullptr;
  for (SortKey& key : history) {
    const bool has_no_time = key.stamp.timing == Timing::unknown;
    assign_rank(key);
    if (previous != nullptr && key.stamp.time <= previous->stamp.time) {
      if (has_no_time) key.stamp = estimate(previous->stamp.known());
      key.stamp.time = previous->stamp.time;
      key.rank = std::max(key.rank, previous->rank);
    }
    previous = &key;
    if (const std::optional<Time> time = key.stamp.known()) {
      std::optional<Time>& earliest = key.is_journaled ? earliest_journaled_ : earliest_new_;
      earliest = std::min(*time, earliest.value_or(*time));
    }
    if (key.is_journaled) {
      if (first_new != nullptr && !first_out_of_order_) first_out_of_order_ = *first_new;
      continue;
    }
    if (first_new == nullptr) first_new = &key;
    by_time_.add(key);
    ++size_;
  }
  add_if_missed(history.back());
}

// User inputs take the time of the earliest new observation. If nothing else is new, they must be
// meant for what the journal already has, so they take the journal's earliest time.
void TimeOrder::add_user_inputs() {
  for (SortKey& user_input : user_inputs_) {
    user_input.stamp = estimate(earliest_new_ ? earliest_new_ : earliest_journaled_);
    user_input.rank = {.tier = -1, .arrival = user_input.arrival()};
    by_time_.add(user_input);
    ++size_;
  }
}

// Adds a `missed` observation if a later dump of the same kind and namespace lacks the object. A
// dump does not say whether it lists everything, so the object is only marked as doubtful, and is
// not removed.
void TimeOrder::add_if_missed(const SortKey& last) {
  const auto dumps = dumps_by_scope_.find(last.scope);
  if (dumps == dumps_by_scope_.end() || last.form == Form::removal || last.form >= Form::gap)
    return;
  const Time last_seen =
      std::max(last.stamp.time, last.last_dump ? dump_time(*last.last_dump).time : Time::min());
  SortKey missed = last;
  missed.stamp.time = last_seen;
  for (const std::uint32_t file : dumps->second) {
    const Stamp date = dump_time(file);
    if (!files_[file].is_stream && date.time > missed.stamp.time) missed.stamp = date;
  }
  if (missed.stamp.time == last_seen || !last.stamp.known()) return;
  missed.form = Form::missed;
  missed.rank = {.tier = last_tier, .arrival = last.arrival()};
  by_time_.add(missed);
}

}  // namespace recount::capture
