#include "engine/capture/dumps/list_order.hpp"

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <utility>

namespace recount::capture {
namespace {

using Order = std::partial_ordering;

bool is_decided(Order order) { return std::is_lt(order) || std::is_gt(order); }
Order opposite(Order order) { return 0 <=> order; }
bool disagree(Order one, Order other) { return is_decided(one) && other == opposite(one); }

Order by_known_times(Time first, Time second) {
  return first == Time::min() || second == Time::min() ? Order::unordered : first <=> second;
}

// Orders two paths that differ only in their numbers, as "dump-9.json" and "dump-10.json" do.
Order by_numbered_names(std::string_view first, std::string_view second) {
  const auto take_number = [](std::string_view& text) {
    std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
    text.remove_prefix(digits.size());
    digits.remove_prefix(std::min(digits.find_first_not_of('0'), digits.size()));
    return std::pair(digits.size(), digits);
  };
  Order order = Order::unordered;
  while (true) {
    const Order numbers = take_number(first) <=> take_number(second);
    if (!is_decided(order)) order = numbers;
    if (first.empty() || second.empty()) return first == second ? order : Order::unordered;
    if (first.front() != second.front()) return Order::unordered;
    first.remove_prefix(1);
    second.remove_prefix(1);
  }
}

// The order in which the lists were saved, as far as their places or their names show it.
Order by_places_or_names(const DumpList& first, const DumpList& second, Order saved) {
  return is_decided(saved) ? saved : by_numbered_names(first.file, second.file);
}

class Votes {
 public:
  void add(Order order) { balance_ += int(std::is_gt(order)) - int(std::is_lt(order)); }
  [[nodiscard]] Order result() const { return balance_ <=> 0; }

 private:
  std::int64_t balance_ = 0;
};

// What the objects that are in both lists say.
struct SharedObjects {
  bool exist = false;
  Votes by_version;
  Votes by_timestamp;

  SharedObjects(const DumpList& first, const DumpList& second) {
    for (const ListedObject& one : first.objects) {
      const ListedObject* other = second.find(one.id);
      if (other == nullptr) continue;
      exist = true;
      if (one.is_same_version(*other)) continue;
      // A timestamp also disappears when its condition is removed.
      const Order by_newest = by_known_times(one.newest, other->newest);
      if (by_newest != (one.conditions <=> other->conditions)) by_timestamp.add(by_newest);
      if (one.is_numbered && other->is_numbered) by_version.add(one.version <=> other->version);
    }
  }
};

// The objects of one list that another list lacks, although it covers their kind and namespace.
struct ExtraObjects {
  bool exist = false;
  // One of them was created before the other list was taken. If the other list is complete, it must
  // have been taken after that object was deleted, and so after this list.
  bool predate_other = false;
  bool are_all_deleting = true;
  std::uint64_t highest_version = 0;

  ExtraObjects(const DumpList& list, const DumpList& other) {
    for (const ListedObject& object : list.objects) {
      if (!other.covers(object.scope) || other.find(object.id) != nullptr) continue;
      exist = true;
      // Timestamps are whole seconds. If they are equal, a deletion under way tips the balance.
      const Order age = by_known_times(object.created, other.newest);
      predate_other |= std::is_lt(age) || (object.is_deleting && std::is_eq(age));
      are_all_deleting &= object.is_deleting;
      if (object.is_numbered) highest_version = std::max(highest_version, object.version);
    }
  }
};

// Whether the timestamps overrule the resourceVersions, as they should after etcd was restored.
// The newest timestamp of one object can go back for ordinary reasons, so the objects and the lists
// as a whole must agree, and the order in which they were saved must not disagree.
bool timestamps_show_restore(const DumpList& first, const DumpList& second,
                             const SharedObjects& shared, Order saved) {
  constexpr std::chrono::minutes time_to_restore(5);
  const Order by_newest = by_known_times(first.newest, second.newest);
  return disagree(shared.by_version.result(), by_newest) &&
         shared.by_timestamp.result() == by_newest && !disagree(saved, by_newest) &&
         std::chrono::abs(first.newest - second.newest) >= time_to_restore;
}

// Orders two lists when `smaller` has nothing that `larger` lacks, and no object has changed.
// Either the extra objects were deleted, or they were created, or the smaller list is a selection.
// The arguments and the result are `less` if the larger list is the earlier one.
ListOrder order_nested(const DumpList& larger, const DumpList& smaller, const ExtraObjects& extra,
                       Order saved) {
  if (extra.predate_other && (extra.are_all_deleting || smaller.newest > larger.newest))
    return {.order = Order::less};
  const Order placed = by_places_or_names(larger, smaller, saved);
  if (is_decided(placed))
    return {.order = placed, .is_disputed = std::is_gt(placed) && extra.predate_other};
  if (!std::ranges::includes(larger.common_labels, smaller.common_labels)) return {};
  if (extra.predate_other) return {.order = Order::less};
  return {.order = Order::greater, .is_disputed = smaller.newest == larger.newest};
}

// Orders two lists in which no object has changed.
ListOrder order_by_membership(const DumpList& first, const DumpList& second, bool share_objects,
                              const OuterOrder& outer) {
  const ExtraObjects in_first(first, second);
  const ExtraObjects in_second(second, first);
  // Each lacks an object that existed when it was taken, so both are selections.
  if (in_first.predate_other && in_second.predate_other && !share_objects) return {};
  for (const Order order : {outer.measured, outer.bundles}) {
    if (is_decided(order)) return {.order = order};
  }
  if (!first.shares_object_or_owner(second)) return {.order = outer.saved};
  if (in_first.exist && !in_second.exist) return order_nested(first, second, in_first, outer.saved);
  if (in_second.exist && !in_first.exist) {
    ListOrder reversed = order_nested(second, first, in_second, opposite(outer.saved));
    reversed.order = opposite(reversed.order);
    return reversed;
  }
  if (in_first.predate_other != in_second.predate_other)
    return {.order = in_first.predate_other ? Order::less : Order::greater};
  if (is_decided(outer.saved) || !share_objects) return {.order = outer.saved};
  if (in_first.predate_other) return {.order = by_known_times(first.newest, second.newest)};
  if (const Order named = by_numbered_names(first.file, second.file); is_decided(named))
    return {.order = named};
  return {.order = in_first.highest_version <=> in_second.highest_version};
}

ListOrder weigh_evidence(const DumpList& first, const DumpList& second, const OuterOrder& outer) {
  if (first.id == second.id)
    return {.order = is_decided(outer.measured)  ? outer.measured
                     : is_decided(outer.bundles) ? outer.bundles
                                                 : by_places_or_names(first, second, outer.saved)};
  const SharedObjects shared(first, second);
  const Order by_version = shared.by_version.result();
  if (is_decided(by_version)) {
    if (disagree(by_version, outer.measured) ||
        timestamps_show_restore(first, second, shared, outer.saved))
      return {.order = opposite(by_version), .versions_go_back = true};
    return {.order = by_version};
  }
  if (!is_decided(outer.measured)) {
    if (is_decided(shared.by_timestamp.result())) return {.order = shared.by_timestamp.result()};
    if (shared.exist && first.version != 0 && second.version != 0)
      return {.order = first.version <=> second.version};
  }
  return order_by_membership(first, second, shared.exist, outer);
}

}  // namespace

ListOrder compare_lists(const DumpList& first, const DumpList& second, const OuterOrder& outer) {
  const ListOrder result = weigh_evidence(first, second, outer);
  return is_decided(result.order) ? result : ListOrder();
}

}  // namespace recount::capture
