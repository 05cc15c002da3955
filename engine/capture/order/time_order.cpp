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

// Entries with no version keep the order of their files, and stay apart from the others.
bool by_version(const SortKey& one, const SortKey& other) {
  const auto key = [](const SortKey& entry) {
    return std::tuple(entry.is_numbered, entry.is_numbered ? entry.version : 0, entry.arrival());
  };
  return key(one) < key(other);
}

bool by_falling_version(const SortKey& high, const SortKey& low) { return by_version(low, high); }

bool by_object_and_position(const SortKey& one, const SortKey& other) {
  return std::pair(one.name, one.position) < std::pair(other.name, other.position);
}

bool by_time(const SortKey& one, const SortKey& other) {
  const auto key = [](const SortKey& entry) {
    return std::tuple(entry.stamp.timing == Timing::unknown, entry.stamp.time, entry.rank,
                      entry.name, entry.position);
  };
  return key(one) < key(other);
}

// Whether its time is still to be worked out.
bool is_open(const SortKey& entry) { return !entry.is_measured() && !entry.is_journaled; }

Stamp estimate(std::optional<Time> time) {
  return time ? Stamp{.time = *time, .timing = Timing::estimated} : Stamp();
}

// An estimate gives way to a later measured time, and an unknown time to any later one.
void bound_by_later(std::vector<SortKey>& history) {
  std::optional<Time> measured;
  std::optional<Time> known;
  for (SortKey& entry : history | std::views::reverse) {
    if (is_open(entry) && entry.stamp.timing == Timing::unknown) entry.stamp = estimate(known);
    if (is_open(entry) && measured && entry.stamp.time > *measured)
      entry.stamp = estimate(measured);
    if (entry.is_measured()) measured = entry.stamp.time;
    if (entry.stamp.known()) known = entry.stamp.time;
  }
}

}  // namespace

TimeOrder::TimeOrder(Spool& spool, ImportStats& tally, std::optional<Time> captured_at)
    : run_length_(spool.run_length()), captured_at_(captured_at), by_time_(by_time, run_length_) {
  Sorter versions(by_falling_version, run_length_);
  spool.drain([&](std::vector<SortKey>& entries) {
    files_.resize(spool.files());
    const std::optional<std::uint32_t> last_dump = survey_files(entries);
    for (std::uint32_t position = 0;
         SortKey & entry : history_of(std::move(entries), spool, tally)) {
      entry.position = position++;
      entry.last_dump = last_dump;
      versions.add(entry);
    }
  });
  for (std::uint32_t number = 0; File & file : files_) {
    file.newest = std::max(file.newest, spool.origins().date_of_bundle(number++));
    if (!file.is_stream) newest_in_dumps_ = std::max(newest_in_dumps_, file.newest);
  }
  if (captured_at_ && captured_at_ < newest_in_dumps_) {
    tally.warn("the dumps hold the time " + format_time(*newest_in_dumps_) +
               ", which is later than they are said to have been captured");
  }
  depths_ = spool.depths();
  Sorter objects(by_object_and_position, run_length_);
  estimate_streams(versions, objects);
  drain_by_object(objects, [this](std::vector<SortKey>& history) { keep_own_order(history); });
  add_premises();
}

std::optional<std::uint32_t> TimeOrder::survey_files(const std::vector<SortKey>& entries) {
  std::map<std::uint32_t, const SortKey*> firsts;
  const auto differ = [](const SortKey& one, const SortKey& other) {
    return one.uid != other.uid || one.version != other.version ||
           (one.version == 0 && one.content != other.content);
  };
  for (const SortKey& entry : entries) {
    if (entry.source != Source::dump) continue;
    File& file = files_[entry.file];
    if (!entry.is_journaled) {
      file.newest = std::max(file.newest, entry.stamp.known());
      dumps_by_scope_[entry.scope].insert(entry.file);
    }
    if (differ(*firsts.try_emplace(entry.file, &entry).first->second, entry)) file.is_stream = true;
  }
  for (const SortKey* first : firsts | std::views::values) {
    if (!first->is_journaled && std::ranges::any_of(firsts, [&](const auto& other) {
          return !other.second->is_journaled && differ(*first, *other.second);
        })) {
      dumps_overlap_ = true;
    }
  }
  if (firsts.empty()) return std::nullopt;
  return std::ranges::max(firsts | std::views::keys, {},
                          [this](std::uint32_t file) { return files_[file].newest; });
}

// Dumps that show no object in two versions are taken as the parts of one.
Stamp TimeOrder::date_of_dump(std::uint32_t file) const {
  return captured_at_ ? Stamp{.time = *captured_at_, .timing = Timing::measured}
                      : estimate(dumps_overlap_ ? files_[file].newest : newest_in_dumps_);
}

// A watched change is no earlier than any lower version, of whatever object, and no later than any
// higher one whose time was measured.
void TimeOrder::estimate_streams(Sorter& by_falling_version, Sorter& by_object) const {
  Sorter rising(by_version, run_length_);
  Time ceiling = Time::max();
  by_falling_version.drain([&](SortKey entry) {
    if (entry.source == Source::dump && files_[entry.file].is_stream) entry.source = Source::watch;
    if (entry.source == Source::dump) {
      if (is_open(entry)) entry.stamp = date_of_dump(entry.file);
      return by_object.add(entry);
    }
    if (entry.is_numbered) {
      if (entry.is_measured()) ceiling = std::min(ceiling, entry.stamp.time);
      entry.ceiling = ceiling;
    }
    rising.add(entry);
  });
  std::optional<Time> floor;
  std::optional<std::uint32_t> unnumbered_file;
  rising.drain([&](SortKey entry) {
    const auto stream = entry.is_numbered ? std::nullopt : std::optional(entry.file);
    if (std::exchange(unnumbered_file, stream) != stream) floor.reset();
    floor = std::max(floor, entry.stamp.known());
    // An object's times are cut to the second. A measured write that follows within that error is
    // most likely the cause of this change or the answer to it, and so dates it better.
    constexpr std::chrono::milliseconds close_by(1500);
    if (floor && later_by(*floor, close_by) > entry.ceiling) floor = entry.ceiling;
    if (is_open(entry)) entry.stamp = estimate(floor);
    by_object.add(entry);
  });
}

void TimeOrder::rank(SortKey& entry) const {
  entry.rank = {.arrival = entry.arrival()};
  if (entry.stamp.timing == Timing::unknown) return;
  if (entry.source == Source::dump) entry.rank.tier = last_tier - 1 - depths_[entry.kind];
  if (entry.is_numbered) entry.rank.version = entry.version;
}

void TimeOrder::keep_own_order(std::vector<SortKey>& history) {
  if (history.front().source == Source::user) {
    std::ranges::remove_copy_if(history, std::back_inserter(premises_), &SortKey::is_journaled);
    return;
  }
  bound_by_later(history);
  const SortKey* previous = nullptr;
  const SortKey* first_new = nullptr;
  for (SortKey& entry : history) {
    const bool timeless = entry.stamp.timing == Timing::unknown;
    rank(entry);
    if (previous != nullptr && entry.stamp.time <= previous->stamp.time) {
      if (timeless) entry.stamp = estimate(previous->stamp.known());
      entry.stamp.time = previous->stamp.time;
      entry.rank = std::max(entry.rank, previous->rank);
    }
    previous = &entry;
    if (const std::optional<Time> time = entry.stamp.known()) {
      std::optional<Time>& earliest = entry.is_journaled ? earliest_journaled_ : earliest_new_;
      earliest = std::min(*time, earliest.value_or(*time));
    }
    if (entry.is_journaled) {
      if (first_new != nullptr && !overtaken_) overtaken_ = *first_new;
      continue;
    }
    if (first_new == nullptr) first_new = &entry;
    by_time_.add(entry);
    ++size_;
  }
  note_if_missed(history.back());
}

// With nothing else that is new, they can only be meant for what the journal already has.
void TimeOrder::add_premises() {
  for (SortKey& premise : premises_) {
    premise.stamp = estimate(earliest_new_ ? earliest_new_ : earliest_journaled_);
    premise.rank = {.tier = -1, .arrival = premise.arrival()};
    by_time_.add(premise);
    ++size_;
  }
}

// A dump does not say whether it lists everything, so what it lacks is only put in doubt.
void TimeOrder::note_if_missed(const SortKey& last) {
  const auto dumps = dumps_by_scope_.find(last.scope);
  if (dumps == dumps_by_scope_.end() || last.form == Form::removal || last.form >= Form::gap)
    return;
  const Time seen =
      std::max(last.stamp.time, last.last_dump ? date_of_dump(*last.last_dump).time : Time::min());
  SortKey missed = last;
  missed.stamp.time = seen;
  for (const std::uint32_t file : dumps->second) {
    const Stamp date = date_of_dump(file);
    if (!files_[file].is_stream && date.time > missed.stamp.time) missed.stamp = date;
  }
  if (missed.stamp.time == seen || !last.stamp.known()) return;
  missed.form = Form::missed;
  missed.rank = {.tier = last_tier, .arrival = last.arrival()};
  by_time_.add(missed);
}

}  // namespace recount::capture
