#pragma once

// A transition is a change to one field of a resource's status. The fold produces transitions, and
// the journal stores them beside the records that caused them.

#include <array>
#include <bit>
#include <cstdint>
#include <span>
#include <string>
#include <tuple>
#include <variant>
#include <vector>

#include <recount/detail/status_entry.hpp>
#include <recount/name.hpp>

namespace recount::core {

using detail::absent;
using detail::StatusEntry;
using detail::StatusHeader;
using detail::StringId;
using detail::StringPool;

// Which of a resource's two statuses is meant: the one that its machine derives, or the one that
// the cluster's controller reported.
enum class View : std::uint8_t { derived, reported };
constexpr auto names(View /*unused*/) { return std::array{"derived", "reported"}; }

// The type of a status field. The comments say what `StatusField::name` holds; for the other
// aspects it is empty. Code compares aspects with `<`, so their order matters.
enum class Aspect : std::uint16_t {  // NOLINT(performance-enum-size): see StatusField
  state,
  health,
  health_reason,
  health_message,
  generation,
  desired,
  count,      // the count's name
  note,       // the note's text; the value is 1
  condition,  // the condition's type, here and below; the value is a Truth
  condition_reason,
  condition_message,
  condition_generation,
  condition_time,  // the value is in nanoseconds since 1970
};

// Whether the values of that aspect are StringIds.
[[nodiscard]] constexpr bool is_text(Aspect aspect) {
  return aspect == Aspect::state || aspect == Aspect::health_reason ||
         aspect == Aspect::health_message || aspect == Aspect::condition_reason ||
         aspect == Aspect::condition_message;
}
[[nodiscard]] constexpr Aspect aspect_of(StatusEntry::Category category) {
  if (category == StatusEntry::Category::count) return Aspect::count;
  if (category == StatusEntry::Category::desired) return Aspect::desired;
  return category == StatusEntry::Category::note ? Aspect::note : Aspect::condition;
}
// Returns the category of the entry that holds the aspect, which must be `desired` or later.
[[nodiscard]] constexpr StatusEntry::Category category_of(Aspect aspect) {
  if (aspect == Aspect::count) return StatusEntry::Category::count;
  if (aspect == Aspect::desired) return StatusEntry::Category::desired;
  return aspect == Aspect::note ? StatusEntry::Category::note : StatusEntry::Category::condition;
}
// These two convert between a StringId and a transition's value. The empty string is `absent`.
[[nodiscard]] constexpr std::int64_t to_field_value(StringId text) {
  return text == StringId::empty ? absent : static_cast<std::int64_t>(text);
}
[[nodiscard]] constexpr StringId to_string_id(std::int64_t value) {
  return value == absent ? StringId::empty : static_cast<StringId>(value);
}

// What first changed a resource within a record: an update from a child, or one of its own timers.
// If both members are empty, the record was addressed to the resource itself.
struct Cause {
  Incarnation child{};
  StringId timer{};

  bool operator==(const Cause&) const = default;
};

inline constexpr Cause direct_cause;

// The part of a transition that says whose status changed, why and when.
struct Subject {
  Incarnation resource{};
  Cause cause;
  // Not stored. It differs from the record's stamp only for a timer that fires before the record,
  // which happens when a journal is replayed under other rules.
  Stamp stamp;
  View view{};
};

// Identifies one field of a status. It fills one word with no padding, so that it is passed, stored
// and compared in one instruction.
struct StatusField {
  Aspect aspect{};
  std::uint16_t region = 0;  // only for a state
  StringId name{};

  auto operator<=>(const StatusField&) const = default;
  bool operator==(const StatusField& other) const {
    return std::bit_cast<std::uint64_t>(*this) == std::bit_cast<std::uint64_t>(other);
  }
};

// One field of a status took a new value. Its StringIds are valid only until the next frame,
// because unused strings are swept between frames.
struct Transition {
  Transition() = default;
  // Takes each part separately, for speed. Copying a struct that has just been written stalls the
  // processor, which cost a fifth of the time of a replay.
  [[gnu::always_inline]] Transition(Incarnation resource, const Cause& cause, const Stamp& stamp,
                                    View view, StatusField which, std::int64_t before,
                                    std::int64_t after)
      : subject{resource, cause, stamp, view}, field(which), from(before), to(after) {}
  Transition(const Subject& of_subject, StatusField which, std::int64_t after)
      : subject(of_subject), field(which), to(after) {}

  Subject subject;
  StatusField field;
  std::int64_t from = absent;  // not stored
  std::int64_t to = absent;

  [[nodiscard]] auto key() const { return std::tuple(subject.resource, subject.view, field); }
};

// Sets one field of an entry. The aspect must be one that the entry's category has.
void set_field(StatusEntry& entry, Aspect aspect, std::int64_t value);

// Merges the transitions from index `first` on, so that each field has at most one. A field that
// ends with the value that it started with has none.
void coalesce_transitions(std::vector<Transition>& transitions, std::size_t first);

// The value of a field for display: absent, a number, or text.
using Value = std::variant<std::monostate, std::int64_t, std::string>;

// Returns a field's name for display, such as "state", "state[1]", "readyReplicas", "Available" or
// "Available.reason".
[[nodiscard]] std::string field_name(StatusField field, const StringPool& strings);
// Converts a field's value for display. Strings, enums, times and notes become text.
[[nodiscard]] Value display_value(StatusField field, std::int64_t value, const StringPool& strings);

}  // namespace recount::core
