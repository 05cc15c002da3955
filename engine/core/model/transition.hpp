#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <tuple>
#include <variant>
#include <vector>

#include <recount/detail/cells.hpp>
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
[[nodiscard]] constexpr StatusEntry::Category sort_of(Aspect aspect) {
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

inline constexpr Cause own_record;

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
  Transition(const Subject& its_subject, StatusField its_field, std::int64_t after)
      : subject(its_subject), field(its_field), to(after) {}

  Subject subject;
  StatusField field;
  std::int64_t from = absent;  // not stored
  std::int64_t to = absent;

  [[nodiscard]] auto key() const { return std::tuple(subject.resource, subject.view, field); }
};

// Appends the transitions of one subject.
class Differ {
 public:
  explicit Differ(std::vector<Transition>& list) : transitions(&list) {}

  void state(std::size_t region, StringId from, StringId to) {
    if (from != to)
      add({.region = static_cast<std::uint8_t>(region)}, to_field_value(from), to_field_value(to));
  }

  // These three also make the change.
  [[gnu::always_inline]] void update(StatusHeader& header, const StatusHeader& to) {
    if (header.health != to.health || header.has_health != to.has_health) {
      add({Aspect::health}, health_of(header), health_of(to));
      header.health = to.health;
      header.has_health = to.has_health;
    }
    update({Aspect::health_reason}, header.reason, to.reason);
    update({Aspect::health_message}, header.message, to.message);
    update({Aspect::generation}, header.generation, to.generation);
  }
  [[gnu::always_inline]] void update(StatusEntry& condition, const StatusEntry& to) {
    update({Aspect::condition, 0, to.name}, condition.status, to.status);
    update_details(condition, to);
  }
  [[gnu::always_inline]] void update(StatusEntry& cell, std::int64_t number) {
    update({aspect_of(cell.category), 0, cell.name}, cell.number, number);
  }

  void appear(const StatusEntry& cell, bool is_coming);

  // What these refer to must last while it is used.
  void turn_to(Incarnation resource, const Cause& cause, const Stamp& stamp,
               View view = View::derived) {
    resource_ = resource;
    cause_ = &cause;
    stamp_ = &stamp;
    view_ = view;
  }

  std::vector<Transition>* transitions;

 private:
  static std::int64_t health_of(const StatusHeader& header) {
    return header.has_health ? static_cast<std::int64_t>(header.health) : absent;
  }

  [[gnu::always_inline]] void add(StatusField field, std::int64_t from, std::int64_t to) {
    if (transitions->size() == transitions->capacity()) grow();
    if (transitions->size() == transitions->capacity()) __builtin_unreachable();
    transitions->emplace_back(resource_, *cause_, *stamp_, view_, field.aspect, field.region,
                              field.name, from, to);
  }
  template <class Field>
  [[gnu::always_inline]] void update(StatusField which, Field& field, Field to) {
    if (field == to) return;
    if constexpr (std::is_same_v<Field, StringId>) {
      add(which, to_field_value(field), to_field_value(to));
    } else {
      add(which, static_cast<std::int64_t>(field), static_cast<std::int64_t>(to));
    }
    field = to;
  }
  [[gnu::always_inline]] void update_details(StatusEntry& condition, const StatusEntry& to) {
    update({Aspect::condition_reason, 0, to.name}, condition.reason, to.reason);
    update({Aspect::condition_message, 0, to.name}, condition.message, to.message);
    update({Aspect::condition_generation, 0, to.name}, condition.number, to.number);
    update({Aspect::condition_time, 0, to.name}, condition.last_transition, to.last_transition);
  }
  void grow() const;

  Incarnation resource_{};
  const Cause* cause_ = nullptr;
  const Stamp* stamp_ = nullptr;
  View view_{};
};

// For an aspect that the cell has.
void set_field(StatusEntry& cell, Aspect aspect, std::int64_t value);

// Among the transitions from `first` on, leaves one for each field, or none if it came back.
void keep_net(std::vector<Transition>& transitions, std::size_t first);

using Value = std::variant<std::monostate, std::int64_t, std::string>;

// "state", "state[1]", "readyReplicas", "Available", "Available.reason" and so on.
[[nodiscard]] std::string field_name(StatusField field, const StringPool& strings);
// The value as people read it: a time or a note becomes text.
[[nodiscard]] Value display_value(StatusField field, std::int64_t value, const StringPool& strings);

}  // namespace recount::core
