#include "engine/capture/dumps/dump_timeline.hpp"

#include <algorithm>
#include <filesystem>
#include <ranges>
#include <set>
#include <tuple>

namespace recount::capture {
namespace {

// How much later a dump is dated than the one before it, if its own timestamps are no newer.
constexpr std::chrono::milliseconds least_step(1);

Stamp estimated_at(Time time) {
  return time == Time::min() ? Stamp() : Stamp{.time = time, .timing = Timing::estimated};
}

bool is_new_dump(const SourcePart& part) {
  return part.type != SourcePart::Type::stream && !part.is_journaled && !part.is_repeat;
}

bool is_measured(const SourcePart& part) { return part.list.stamp.timing == Timing::measured; }

// The same file may be named by a relative path in one import, and by a longer path in the next.
bool is_same_place(const DumpList& one, const DumpList& other) {
  if (one.number != other.number) return false;
  const auto normal = [](const std::string& file) {
    return (std::filesystem::path("/") / file).lexically_normal().string();
  };
  return normal(one.file).ends_with(normal(other.file)) ||
         normal(other.file).ends_with(normal(one.file));
}

// The order of two lists in one file, in one journal, or in two imports into one journal.
std::partial_ordering saved_order(const SourcePart& first, const SourcePart& second) {
  if (first.is_journaled != second.is_journaled) return second.is_journaled <=> first.is_journaled;
  if (first.is_stored && second.is_stored && first.list.journal == second.list.journal)
    return first.list.stamp.time <=> second.list.stamp.time;
  if (!first.is_stored && !second.is_stored && first.list.file == second.list.file)
    return first.list.number <=> second.list.number;
  return std::partial_ordering::unordered;
}

}  // namespace

DumpTimeline::DumpTimeline(std::vector<SourcePart> parts, Options options)
    : parts_(std::move(parts)), options_(options) {
  for (SourcePart& part : parts_) {
    part.earliest =
        is_measured(part) || part.is_journaled ? part.list.stamp.time : part.list.newest;
    if (!part.is_stored || part.type != SourcePart::Type::list)
      part.list.stamp =
          estimated_at(std::max(part.list.newest, part.bundle_time.value_or(Time::min())));
    if (is_new_dump(part)) newest_ = std::max(newest_, part.list.stamp.time);
  }
  mark_repeats();
  sort_lists();
  for (std::size_t position = 0; position < lists_.size(); ++position)
    predecessors_.push_back(find_predecessors(position));
  join_files_of_each_dump();
  if (options_.captured_at) date_last_dump(*options_.captured_at);
  for (std::size_t position = 0; position < lists_.size(); ++position) {
    if (lists_[position]->is_journaled) continue;
    date_after_earlier_lists(position);
    date_before_journaled_lists(position);
  }
}

// A list is a repeat if it equals what the journal last got from the same file, or the journal's
// last list of those objects. Any other equal list shows that the cluster returned to that state.
void DumpTimeline::mark_repeats() {
  std::vector<const SourcePart*> journaled;
  for (const SourcePart& part : parts_) {
    if (part.is_journaled && part.type == SourcePart::Type::list) journaled.push_back(&part);
  }
  std::ranges::stable_sort(journaled, std::greater(), &SourcePart::earliest);
  for (SourcePart& part : parts_ | std::views::filter(&SourcePart::is_new_list)) {
    const auto latest = std::ranges::find_if(
        journaled, [&](const SourcePart* known) { return known->list.overlaps(part.list); });
    if (latest == journaled.end()) continue;
    auto original = latest;
    if ((*latest)->list.id != part.list.id) {
      original = std::find_if(latest, journaled.end(), [&](const SourcePart* known) {
        return known->list.overlaps(part.list) && is_same_place(known->list, part.list);
      });
    } else if (options_.captured_at > (*latest)->list.stamp.time) {
      continue;
    }
    if (original == journaled.end() || (*original)->list.id != part.list.id) continue;
    part.is_repeat = true;
    part.list.stamp = (*original)->list.stamp;
  }
}

// The evidence gives only a partial order, and may even contradict itself. So the lists start in
// the order of their timestamps, and each is moved in front of those that it is known to precede.
void DumpTimeline::sort_lists() {
  for (SourcePart& part : parts_) {
    if (part.type == SourcePart::Type::list && !part.is_repeat) lists_.push_back(&part);
  }
  std::ranges::stable_sort(lists_, {}, [](const SourcePart* part) {
    return std::pair(!part->is_journaled, part->list.stamp.time);
  });
  for (auto next = lists_.begin(); next != lists_.end(); ++next) {
    if ((*next)->is_journaled) continue;
    auto place = next;
    for (auto other = next; other != lists_.begin();) {
      const std::partial_ordering order = compare(**--other, **next).order;
      if (std::is_lt(order)) break;
      if (std::is_gt(order)) place = other;
    }
    std::rotate(place, next, next + 1);
  }
}

bool DumpTimeline::has_successor(std::size_t position) const {
  return std::ranges::any_of(lists_ | std::views::drop(position + 1), [&](const SourcePart* later) {
    return is_before(*lists_[position], *later);
  });
}

void DumpTimeline::date_last_dump(Time captured_at) {
  std::set<const SourcePart*> earlier;
  std::set<std::string> earlier_bundles;
  for (std::size_t position = 0; position < lists_.size(); ++position) {
    if (!has_successor(position)) continue;
    earlier.insert(lists_[position]);
    if (const auto& bundle = lists_[position]->bundle; bundle && !lists_[position]->is_journaled)
      earlier_bundles.insert(*bundle);
  }
  for (SourcePart& part : parts_ | std::views::filter(is_new_dump)) {
    if (is_measured(part)) continue;
    if (earlier.contains(&part) || (part.bundle && earlier_bundles.contains(*part.bundle))) {
      part.list.stamp.time = std::min(part.list.stamp.time, captured_at - least_step);
    } else {
      part.list.stamp = {.time = captured_at, .timing = Timing::measured};
    }
    part.earliest = is_measured(part) ? captured_at : std::min(part.earliest, part.list.stamp.time);
  }
}

// For each kind and namespace of a new list, finds the nearest list that is known to be earlier.
std::vector<std::size_t> DumpTimeline::find_predecessors(std::size_t position) const {
  const SourcePart& part = *lists_[position];
  std::vector<std::size_t> found;
  if (part.is_journaled) return found;
  std::set<Scope> pending = part.list.scopes;
  for (std::size_t earlier = position; earlier-- > 0 && !pending.empty();) {
    if (!is_before(*lists_[earlier], part)) continue;
    std::erase_if(pending, [&](Scope scope) { return lists_[earlier]->list.covers(scope); });
    found.push_back(earlier);
  }
  return found;
}

// A dump is often saved as a file for each kind. Lists with equally many lists before and after
// them are taken to be one dump, and all get its newest time. A list with nothing before it is no
// earlier than the first dump.
void DumpTimeline::join_files_of_each_dump() {
  struct Place {
    int before = 0;
    int after = 0;
    auto operator<=>(const Place&) const = default;
  };
  const auto has_own_time = [](const SourcePart& part) {
    return part.is_journaled || part.bundle || is_measured(part);
  };
  std::vector<Place> places(lists_.size());
  for (std::size_t position = 0; position < lists_.size(); ++position) {
    for (const std::size_t earlier : predecessors_[position]) {
      if (lists_[earlier]->is_journaled) continue;
      places[position].before = std::max(places[position].before, places[earlier].before + 1);
    }
  }
  std::map<Place, Time> times;
  Place first;
  for (std::size_t position = lists_.size(); position-- > 0;) {
    const Place place = places[position];
    for (const std::size_t earlier : predecessors_[position])
      places[earlier].after = std::max(places[earlier].after, place.after + 1);
    if (has_own_time(*lists_[position]) || place == Place()) continue;
    Time& time = times.try_emplace(place, Time::min()).first->second;
    time = std::max(time, lists_[position]->list.stamp.time);
    if (place.before == 0) first = std::max(first, place);
  }
  for (std::size_t position = 0; position < lists_.size(); ++position) {
    Stamp& stamp = lists_[position]->list.stamp;
    const auto time = times.find(places[position].before == 0 ? first : places[position]);
    if (time != times.end() && !has_own_time(*lists_[position]))
      stamp = estimated_at(std::max(stamp.time, time->second));
  }
}

void DumpTimeline::date_after_earlier_lists(std::size_t position) {
  SourcePart& part = *lists_[position];
  for (const std::size_t predecessor : predecessors_[position]) {
    const SourcePart& earlier = *lists_[predecessor];
    part.follows_restore |= compare(earlier, part).versions_go_back;
    if (is_measured(part) || !earlier.list.stamp.known()) continue;
    part.earliest = std::max(part.earliest, earlier.earliest);
    const Time after = std::max(earlier.list.stamp.time + least_step,
                                earlier.is_journaled ? options_.end_of_journal : Time::min());
    part.list.stamp = estimated_at(std::max(part.list.stamp.time, after));
  }
}

// This makes an import fail if an older dump has anything new, because a journal is append-only.
void DumpTimeline::date_before_journaled_lists(std::size_t position) {
  SourcePart& part = *lists_[position];
  for (const SourcePart* later : lists_ | std::views::drop(position + 1)) {
    if (!later->is_journaled || !later->list.stamp.known() || !is_before(part, *later)) continue;
    if (part.list.stamp.time >= later->list.stamp.time)
      part.list.stamp = estimated_at(later->list.stamp.time - least_step);
    return;
  }
}

void DumpTimeline::join_if_one_dump() {
  if (has_time_passed_) return;
  auto dumps = parts_ | std::views::filter([](const SourcePart& part) {
                 return is_new_dump(part) && !is_measured(part);
               });
  Time newest = Time::min();
  for (const SourcePart& part : dumps) newest = std::max(newest, part.list.stamp.time);
  for (SourcePart& part : dumps) part.list.stamp = estimated_at(newest);
}

// The time that the user gave applies to the last dump. Which new list is the last is not known
// yet, unless there is only one list of its objects.
std::optional<Time> DumpTimeline::measured_time(const SourcePart& part,
                                                const SourcePart& other) const {
  if (part.is_stored) return is_measured(part) ? part.list.stamp.known() : std::nullopt;
  if (!options_.captured_at || !other.is_stored) return std::nullopt;
  const bool is_only_new_list = std::ranges::none_of(parts_, [&](const SourcePart& rival) {
    return &rival != &part && !rival.is_stored && rival.is_new_list() &&
           rival.list.overlaps(part.list);
  });
  return is_only_new_list ? options_.captured_at : std::nullopt;
}

ListOrder DumpTimeline::compare(const SourcePart& first, const SourcePart& second) const {
  const bool is_one_bundle =
      first.bundle && first.bundle == second.bundle && first.is_journaled == second.is_journaled;
  if (is_one_bundle || !first.list.overlaps(second.list)) return {};
  // There may be thousands of small or equal lists, and those are quick to compare again. A list
  // from a journal may get a measured time later, which must not change an order that was found.
  constexpr std::size_t small_list = 100;
  const bool is_large = first.list.objects.size() > small_list;
  const bool has_stored = first.is_stored || second.is_stored;
  const bool is_quick = !has_stored && (!is_large || first.list.id == second.list.id);
  const auto known = is_quick ? compared_.end() : compared_.find({&first, &second});
  if (known != compared_.end()) return known->second;
  OuterOrder outer{.saved = saved_order(first, second)};
  const std::optional<Time> first_time = measured_time(first, second);
  const std::optional<Time> second_time = measured_time(second, first);
  if (first_time && second_time) outer.measured = *first_time <=> *second_time;
  if (first.bundle_time && second.bundle_time)
    outer.bundles = *first.bundle_time <=> *second.bundle_time;
  const ListOrder order = compare_lists(first.list, second.list, outer);
  const bool is_ordered = order.order != std::partial_ordering::unordered;
  has_time_passed_ |= is_ordered && !first.is_journaled && !second.is_journaled;
  if (!is_quick && (is_ordered || is_large)) compared_[{&first, &second}] = order;
  return order;
}

}  // namespace recount::capture
