#pragma once

// What the header of a kind needs. It brings in neither Boost nor Cereal.
//
// A kind is a struct with:
//   static constexpr std::string_view kind;  "group/Kind", the machine's lasting name
//   using Events = recount::Events<...>;     all that it can be sent, and Child<K> for its children
//   struct Data;                             plain fields, with `serialize` and `==`
//   static const Definition definition;      `define<ItsMachine>()`, in one source file
// and, if it can be a child, `struct Summary` with `==`.
//
// An event is a struct with `static constexpr Tag tag`, `serialize` if it has fields, and maybe:
//   static constexpr bool changes_spec = true;          it raises the generation
//   static constexpr bool observes_spec = true;         its sender has seen the present spec
//   using Previous; static Event upgrade(const Previous&);  the version before, for older records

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

template <class... Event>
struct Events {
  template <class Wanted>
  static constexpr bool has = (std::is_same_v<Wanted, Event> || ...);

  // Valid within one build, and never stored.
  template <class Wanted>
  static constexpr std::size_t position = [] {
    std::size_t index = 0;
    static_cast<void>(((std::is_same_v<Wanted, Event> || (++index, false)) || ...));
    return index;
  }();
};

// A child's summary changed. With no `before` it has joined; with no `after` it has left.
template <class Kind>
struct Child {
  using Summary = typename Kind::Summary;

  const Name& name;
  const Summary* before = nullptr;
  const Summary* after = nullptr;
  // Set if it joins in the very record that creates it: whether it is new, or only newly seen.
  std::optional<Origin> created;

  // 1 if it joined, -1 if it left, and otherwise 0.
  [[nodiscard]] int joined() const { return int{after != nullptr} - int{before != nullptr}; }

  // How much a field of the summary grew. An absent child counts as 0.
  template <class Field, class Whole>
  [[nodiscard]] std::int64_t delta(Field Whole::* field) const {
    return (after ? std::int64_t{after->*field} : 0) - (before ? std::int64_t{before->*field} : 0);
  }
};

}  // namespace recount
