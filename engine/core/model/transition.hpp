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
using detail::Cell;
using detail::Headline;
using detail::TextId;
using detail::Texts;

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
[[nodiscard]] constexpr Aspect aspect_of(Cell::Sort sort) {
  if (sort == Cell::Sort::count) return Aspect::count;
  if (sort == Cell::Sort::desired) return Aspect::desired;
  return sort == Cell::Sort::note ? Aspect::note : Aspect::condition;
}
// For an aspect from `desired` on.
[[nodiscard]] constexpr Cell::Sort sort_of(Aspect aspect) {
  if (aspect == Aspect::count) return Cell::Sort::count;
  if (aspect == Aspect::desired) return Cell::Sort::desired;
  return aspect == Aspect::note ? Cell::Sort::note : Cell::Sort::condition;
}
[[nodiscard]] constexpr std::int64_t value_of(TextId text) {
  return text == TextId::empty ? absent : static_cast<std::int64_t>(text);
}
[[nodiscard]] constexpr TextId text_in(std::int64_t value) {
  return value == absent ? TextId::empty : static_cast<TextId>(value);
}

// What first reached a resource: the record itself, one of its timers, or news from a child.
struct Cause {
  Incarnation child{};
  TextId timer{};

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
  TextId name{};

  auto operator<=>(const StatusField&) const = default;
};

// One field of a status took a new value. Its texts last only until the next frame.
struct Transition {
  Transition() = default;
  // It takes the parts one by one. A copy of a struct that was just written would stall the
  // processor, at a cost of a fifth of a replay.
  [[gnu::always_inline]] Transition(Incarnation resource, const Cause& cause, const Stamp& stamp,
                                    View view, Aspect aspect, std::uint8_t region, TextId name,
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

  void state(std::size_t region, TextId from, TextId to) {
    if (from != to)
      add({.region = static_cast<std::uint8_t>(region)}, value_of(from), value_of(to));
  }

  // These three also make the change.
  [[gnu::always_inline]] void update(Headline& headline, const Headline& to) {
    if (headline.health != to.health || headline.has_health != to.has_health) {
      add({Aspect::health}, health_of(headline), health_of(to));
      headline.health = to.health;
      headline.has_health = to.has_health;
    }
    update({Aspect::health_reason}, headline.reason, to.reason);
    update({Aspect::health_message}, headline.message, to.message);
    update({Aspect::generation}, headline.generation, to.generation);
  }
  [[gnu::always_inline]] void update(Cell& condition, const Cell& to) {
    update({Aspect::condition, 0, to.name}, condition.status, to.status);
    update_details(condition, to);
  }
  [[gnu::always_inline]] void update(Cell& cell, std::int64_t number) {
    update({aspect_of(cell.sort), 0, cell.name}, cell.number, number);
  }

  void appear(const Cell& cell, bool is_coming);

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
  static std::int64_t health_of(const Headline& headline) {
    return headline.has_health ? static_cast<std::int64_t>(headline.health) : absent;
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
    if constexpr (std::is_same_v<Field, TextId>) {
      add(which, value_of(field), value_of(to));
    } else {
      add(which, static_cast<std::int64_t>(field), static_cast<std::int64_t>(to));
    }
    field = to;
  }
  [[gnu::always_inline]] void update_details(Cell& condition, const Cell& to) {
    update({Aspect::condition_reason, 0, to.name}, condition.reason, to.reason);
    update({Aspect::condition_message, 0, to.name}, condition.message, to.message);
    update({Aspect::condition_generation, 0, to.name}, condition.number, to.number);
    update({Aspect::condition_time, 0, to.name}, condition.since, to.since);
  }
  void grow() const;

  Incarnation resource_{};
  const Cause* cause_ = nullptr;
  const Stamp* stamp_ = nullptr;
  View view_{};
};

// For an aspect that the cell has.
void set_field(Cell& cell, Aspect aspect, std::int64_t value);

// Among the transitions from `first` on, leaves one for each field, or none if it came back.
void keep_net(std::vector<Transition>& transitions, std::size_t first);

using Value = std::variant<std::monostate, std::int64_t, std::string>;

// "state", "state[1]", "readyReplicas", "Available", "Available.reason" and so on.
[[nodiscard]] std::string field_name(StatusField field, const Texts& texts);
// The value as people read it: a time or a note becomes text.
[[nodiscard]] Value readable(StatusField field, std::int64_t value, const Texts& texts);

}  // namespace recount::core
