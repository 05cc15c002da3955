#include "engine/capture/order/time_order.hpp"

#include <algorithm>
#include <ranges>
#include <tuple>
#include <utility>

#include <fmt/core.h>

#include <recount/detail/codec.hpp>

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

TimeOrder::TimeOrder(Spool& spool, ImportStats& stats, DumpTimeline::Options options)
    : spool_(&spool),
      run_length_(spool.run_length()),
      timeline_(spool.finish(), options),
      absences_(timeline_, spool),
      end_(options.end_of_journal),
      by_time_(by_time, run_length_) {
  Sorter versions(by_descending_version, run_length_);
  bool dumps_differ = false;
  std::optional<SortKey> went_back;
  spool.drain([&](std::vector<SortKey>& keys) {
    dumps_differ = dumps_differ || differs_across_dumps(keys);
    for (std::uint32_t position = 0;
         SortKey & key : build_history(std::move(keys), spool, timeline_, stats, went_back)) {
      key.position = position++;
      versions.add(key);
    }
  });
  if (!dumps_differ) timeline_.join_if_one_dump();
  if (options.captured_at && *options.captured_at < timeline_.newest()) {
    stats.warn("the dumps hold the time " + format_time(timeline_.newest()) +
               ", which is later than they are said to have been captured");
  }
  if (went_back) {
    const Observation observation = spool.load(*went_back);
    stats.warn(fmt::format(
        "{}: the resourceVersion of {} goes back, as it does when etcd is restored; the times "
        "decide the order",
        observation.where(), to_string(observation.name)));
  }
  depths_ = spool.depths();
  Sorter objects(by_object_and_position, run_length_);
  estimate_streams(versions, objects);
  drain_by_object(objects, [this](std::vector<SortKey>& history) { add_object(history); });
  add_user_inputs();
  add_end_of_dumps();
}

bool TimeOrder::differs_across_dumps(const std::vector<SortKey>& keys) const {
  const SortKey* first = nullptr;
  return std::ranges::any_of(keys, [&](const SortKey& key) {
    if (key.is_journaled || key.source != CaptureType::dump ||
        timeline_.part_of(key).type == SourcePart::Type::stream)
      return false;
    if (first == nullptr) first = &key;
    return first->uid != key.uid || first->version != key.version ||
           (key.version == 0 && first->content != key.content);
  });
}

// Estimates the times of watched changes. A change is no earlier than any lower resourceVersion of
// any object, and no later than any higher resourceVersion whose time was measured. The descending
// pass finds the upper bounds, and the ascending pass finds the lower bounds.
void TimeOrder::estimate_streams(Sorter& by_descending_version, Sorter& by_object) const {
  Sorter ascending(by_version, run_length_);
  Time ceiling = Time::max();
  by_descending_version.drain([&](SortKey key) {
    const SourcePart& part = timeline_.part_of(key);
    if (key.source == CaptureType::dump && !key.is_journaled &&
        part.type == SourcePart::Type::stream)
      key.source = CaptureType::watch;
    if (key.source == CaptureType::dump) {
      if (needs_estimate(key)) key.stamp = part.list.stamp;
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
  if (key.is_absence()) key.rank.tier = last_tier;
  if (key.is_numbered) key.rank.version = key.version;
}

void TimeOrder::add_object(std::vector<SortKey>& history) {
  if (history.front().source == CaptureType::user) {
    std::ranges::remove_copy_if(history, std::back_inserter(user_inputs_), &SortKey::is_journaled);
    return;
  }
  cap_by_later_times(history);
  absences_.add_absences(history);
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
    add(key);
  }
}

// User inputs take the time of the earliest new observation. If nothing else is new, they must be
// meant for what the journal already has, so they take the journal's earliest time.
void TimeOrder::add_user_inputs() {
  for (SortKey& user_input : user_inputs_) {
    user_input.stamp = estimate(earliest_new_ ? earliest_new_ : earliest_journaled_);
    user_input.rank = {.tier = -1, .arrival = user_input.arrival()};
    add(user_input);
  }
}

// A dump in which nothing has changed still shows that its objects lasted until its time.
void TimeOrder::add_end_of_dumps() {
  const auto measured_time = [](const SourcePart& part) {
    return part.list.stamp.timing == Timing::measured ? part.list.stamp.time : Time::min();
  };
  const auto last = std::ranges::max_element(timeline_.parts(), {}, measured_time);
  if (last == timeline_.parts().end() || measured_time(*last) <= end_) return;
  add({.stamp = last->list.stamp,
       .file = static_cast<std::uint32_t>(last - timeline_.parts().begin()),
       .form = Form::dumped,
       .source = CaptureType::dump});
}

void TimeOrder::add(const SortKey& key) {
  by_time_.add(key);
  ++size_;
  end_ = std::max(end_, key.stamp.time);
}

Observation TimeOrder::observation_of(const SortKey& key) const {
  const DumpList& list = timeline_.part_of(key).list;
  Observation observation = key.form == Form::dumped ? Observation() : spool_->load(key);
  if (key.is_absence() || key.form == Form::dumped) {
    observation = {.form = key.form,
                   .name = observation.name,
                   .uid = observation.uid,
                   .file = list.file,
                   .line = list.line};
  }
  observation.stamp = key.stamp;
  observation.source = key.source;
  observation.is_creation = key.is_creation;
  observation.list = key.source == CaptureType::dump ? list.id : ListId::none;
  return observation;
}

std::string TimeOrder::encode_new_lists() const {
  const std::vector<SourcePart*>& all = timeline_.lists();
  const auto journaled = std::ranges::find_if(all, &SourcePart::is_journaled);
  std::vector<DumpList> lists;
  for (const SourcePart* part : all) {
    if (part->is_journaled) continue;
    lists.emplace_back(part->list).journal =
        journaled != all.end() ? (*journaled)->list.journal : all.front()->list.id;
  }
  return lists.empty() ? "" : encode(lists);
}

}  // namespace recount::capture
