#pragma once

// Declares a kind: a type of resource, with its events and its data. Code that only sends events
// needs the kind but not its machine. This header includes neither Boost nor Cereal.
//
// A kind is a struct like this:
//
//   struct Volume {
//     // "group/Kind". Journals identify the machine by this name, so never change it.
//     static constexpr std::string_view kind = "storage.example/Volume";
//     // Every event that it can be sent, and Child<K> for each kind of child.
//     using Events = recount::Events<Requested, Attached>;
//     // Plain fields, with RECOUNT_FIELDS and `==`.
//     struct Data { ... };
//     // Only if it can be a child: what its parents see of it, with `==`.
//     struct Summary { ... };
//     // Set to `define<VolumeMachine>()` in one source file. See <recount/machine.hpp>.
//     static const Definition definition;
//   };
//
// An event is a struct like this. Only the tag is always required.
//
//   struct Requested {
//     static constexpr Tag tag{"Requested", 2};
//     std::string node;
//     RECOUNT_FIELDS(node)  // required if it has fields
//
//     // The event changes the spec, so it raises the resource's generation.
//     static constexpr bool changes_spec = true;
//     // The sender has seen the current spec, so the conditions describe the current generation.
//     static constexpr bool observes_spec = false;
//     // The previous version, and how to convert it. Needed while a journal holds that version.
//     using Previous = RequestedV1;
//     static Requested upgrade(const RequestedV1& old);
//   };

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <type_traits>

#include <recount/detail/definition.hpp>
#include <recount/detail/summary_of.hpp>
#include <recount/fields.hpp>
#include <recount/name.hpp>
#include <recount/status.hpp>

namespace recount {

// The list of a kind's events. Each needs at least one row in the machine's table. The order does
// not matter. An event may leave the list once the journal has a snapshot after its last record,
// which closing the engine provides.
template <class... Event>
struct Events {
  // Whether `Wanted` is in the list.
  template <class Wanted>
  static constexpr bool has = (std::is_same_v<Wanted, Event> || ...);

  // The index of `Wanted` in the list. It is valid only within one build, and is never stored.
  template <class Wanted>
  static constexpr std::size_t position = [] {
    std::size_t index = 0;
    static_cast<void>(((std::is_same_v<Wanted, Event> || (++index, false)) || ...));
    return index;
  }();
};

// The event that a parent gets when a child of that kind is linked, is unlinked or removed, or
// changes its summary. The engine sends it, as part of the record that changed the child. A parent
// cannot refuse it, so one region must have a row for it in every state.
//
// The references and pointers are valid only during the action or guard that receives the event.
template <class Kind>
struct Child {
  using Summary = typename Kind::Summary;

  const Name& name;                 // the child's name
  const Summary* before = nullptr;  // null if the child has just been linked
  const Summary* after = nullptr;   // null if the child has just been unlinked or removed
  // Set only if the child is linked by the same record that creates it. The origin tells a new
  // child from one that a capture has just seen for the first time.
  std::optional<Origin> created;

  // The change in the number of children: 1 if the child was linked, -1 if it left, and otherwise
  // 0.
  [[nodiscard]] int joined() const { return int{after != nullptr} - int{before != nullptr}; }

  // The change in one field of the summary, counting a missing summary as 0. Use it to keep a total
  // without visiting every child: `data.ready += child.delta(&Summary::ready);`.
  template <class Field, class Whole>
  [[nodiscard]] std::int64_t delta(Field Whole::* field) const {
    return (after ? std::int64_t{after->*field} : 0) - (before ? std::int64_t{before->*field} : 0);
  }
};

}  // namespace recount
