#pragma once

// Turns the differences between two statuses into transitions.

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <vector>

#include "engine/core/model/transition.hpp"

namespace recount::core {

// Compares old and new values, and appends a transition to a list for each field that differs. Call
// `set_subject` first. This runs for every record of a replay, which is why so much is inlined.
class StatusDiffer {
 public:
  explicit StatusDiffer(std::vector<Transition>& list) : transitions(&list) {}

  void state(std::size_t region, StringId from, StringId to) {
    if (from != to) [[likely]]
      add({.region = static_cast<std::uint16_t>(region)}, to_field_value(from), to_field_value(to));
  }

  // The `update` functions also assign the new values to their first argument.
  [[gnu::always_inline]] void update(StatusHeader& header, const StatusHeader& to) {
    if (health_of(header) != health_of(to)) [[unlikely]] {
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
  [[gnu::always_inline]] void update(StatusEntry& entry, std::int64_t number) {
    update({aspect_of(entry.category), 0, entry.name}, entry.number, number);
  }

  // Appends the transitions of an entry that is added to the status, or removed from it.
  void add_or_remove(const StatusEntry& entry, bool is_added);

  // Sets the subject of the transitions that follow. `cause` and `stamp` are not copied, so they
  // must outlive those calls.
  void set_subject(Incarnation resource, const Cause& cause, const Stamp& stamp,
                   View view = View::derived) {
    resource_ = resource;
    cause_ = &cause;
    stamp_ = &stamp;
    view_ = view;
  }

  [[nodiscard]] const Stamp& stamp() const { return *stamp_; }

  std::vector<Transition>* transitions;

 private:
  static std::int64_t health_of(const StatusHeader& header) {
    return header.has_health ? static_cast<std::int64_t>(header.health) : absent;
  }

  void add(StatusField field, std::int64_t from, std::int64_t to);
  template <class Field>
  [[gnu::always_inline]] void update(StatusField which, Field& field, Field to) {
    if (field == to) [[likely]]
      return;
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
  void grow_and_add(StatusField field, std::int64_t from, std::int64_t to);

  Incarnation resource_{};
  const Cause* cause_ = nullptr;
  const Stamp* stamp_ = nullptr;
  View view_{};
};

}  // namespace recount::core
