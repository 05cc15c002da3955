#pragma once

#include <array>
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

enum class View : std::uint8_t { derived, reported };
constexpr auto names(View /*unused*/) { return std::array{"derived", "reported"}; }

// A part of a Status. Each comment says what a transition's `name` is; otherwise it is empty.
enum class Aspect : std::uint8_t {
  state,
  health,
  health_reason,
  health_message,
  generation,
  desired,
  count,      // the count's name
  note,       // its text; the value is 1
  condition,  // the type, here and below; the value is its status
  condition_reason,
  condition_message,
  condition_generation,
  condition_time,  // in nanoseconds since 1970
};

// Whether its value is a TextId.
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
// For an aspect from `desired` on.
[[nodiscard]] constexpr StatusEntry::Category category_of(Aspect aspect) {
  if (aspect == Aspect::count) return StatusEntry::Category::count;
  if (aspect == Aspect::desired) return StatusEntry::Category::desired;
  return aspect == Aspect::note ? StatusEntry::Category::note : StatusEntry::Category::condition;
}
[[nodiscard]] constexpr std::int64_t to_field_value(StringId text) {
  return text == StringId::empty ? absent : static_cast<std::int64_t>(text);
}
[[nodiscard]] constexpr StringId to_string_id(std::int64_t value) {
  return value == absent ? StringId::empty : static_cast<StringId>(value);
}

// What first reached a resource: the record itself, one of its timers, or news from a child.
struct Cause {
  Incarnation child{};
  StringId timer{};

  bool operator==(const Cause&) const = default;
};

inline constexpr Cause direct_cause;

// What the transitions of one resource, from one cause, have in common.
struct Subject {
  Incarnation resource{};
  Cause cause;
  Stamp stamp;  // not stored; it differs from the record's only for a timer under other rules
  View view{};
};

// Which part of a status.
struct StatusField {
  Aspect aspect{};
  std::uint8_t region = 0;  // of a state
  StringId name{};

  auto operator<=>(const StatusField&) const = default;
};

// One field of a status took a new value. Its texts last only until the next frame.
struct Transition {
  Transition() = default;
  // It takes the parts one by one. A copy of a struct that was just written would stall the
  // processor, at a cost of a fifth of a replay.
  [[gnu::always_inline]] Transition(Incarnation resource, const Cause& cause, const Stamp& stamp,
                                    View view, Aspect aspect, std::uint8_t region, StringId name,
                                    std::int64_t before, std::int64_t after)
      : subject{resource, cause, stamp, view},
        field{aspect, region, name},
        from(before),
        to(after) {}
  Transition(const Subject& of_subject, StatusField which, std::int64_t after)
      : subject(of_subject), field(which), to(after) {}

  Subject subject;
  StatusField field;
  std::int64_t from = absent;  // not stored
  std::int64_t to = absent;

  [[nodiscard]] auto key() const { return std::tuple(subject.resource, subject.view, field); }
};

// For an aspect that the cell has.
void set_field(StatusEntry& entry, Aspect aspect, std::int64_t value);

// Among the transitions from `first` on, leaves one for each field, or none if it came back.
void coalesce_transitions(std::vector<Transition>& transitions, std::size_t first);

using Value = std::variant<std::monostate, std::int64_t, std::string>;

// "state", "state[1]", "readyReplicas", "Available", "Available.reason" and so on.
[[nodiscard]] std::string field_name(StatusField field, const StringPool& strings);
// The value as people read it: a time or a note becomes text.
[[nodiscard]] Value display_value(StatusField field, std::int64_t value, const StringPool& strings);

}  // namespace recount::core
