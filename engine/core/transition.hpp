#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <tuple>
#include <variant>
#include <vector>

#include <recount/name.hpp>
#include <recount/status.hpp>

namespace recount::core {

enum class View : std::uint8_t { derived, reported };
constexpr auto names(View /*unused*/) { return std::array{"derived", "reported"}; }

// A part of a Status. Each comment says what a transition's `name` is; otherwise it is empty.
enum class Aspect : std::uint8_t {
  state,  // the region's position, in decimal
  health,
  health_reason,
  health_message,
  generation,
  desired,
  count,      // the count's name
  note,       // its text; the value is 1 or nothing
  condition,  // the type, here and below; the value is its status
  condition_reason,
  condition_message,
  condition_generation,
  condition_time,  // in nanoseconds since 1970
};

// Empty text counts as nothing.
using Value = std::variant<std::monostate, std::int64_t, std::string>;

// What first reached a resource: the record itself, one of its timers, or news from a child.
struct Cause {
  std::string_view timer;  // points into a Definition or a Catalog
  Incarnation child{};

  bool operator==(const Cause&) const = default;
};

// What the transitions of one resource, from one cause, have in common.
struct Subject {
  Incarnation resource{};
  View view{};
  Cause cause;
  Stamp stamp;  // not stored; it differs from the record's only for a timer under other rules
};

// One field of a status took a new value.
struct Transition {
  Subject subject;
  Aspect aspect{};
  std::string name;
  Value from;  // not stored
  Value to;

  // Identifies the field.
  [[nodiscard]] auto key() const { return std::tie(subject.resource, subject.view, aspect, name); }
};

// Appends what turns `before` into `after`.
void diff(const Status& before, const Status& after, const Subject& subject,
          std::vector<Transition>& transitions);
// The reverse of `diff`. Throws DamageError for a transition that `diff` cannot have made.
void patch(Status& status, const Transition& transition);
[[nodiscard]] Value value_of(const Status& status, Aspect aspect, std::string_view name);

// Among the transitions from `first` on, leaves one for each field, or none if it came back.
void keep_net(std::vector<Transition>& transitions, std::size_t first);

// "state", "state[1]", "readyReplicas", "Available", "Available.reason" and so on.
[[nodiscard]] std::string field_name(Aspect aspect, std::string_view name);
// The value as people read it: a time or a note becomes text.
[[nodiscard]] Value readable(Aspect aspect, std::string_view name, const Value& value);

}  // namespace recount::core
