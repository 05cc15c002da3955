#pragma once

// The words in which a machine's table is written. <recount/machine.hpp> shows their use.

#include <algorithm>
#include <array>
#include <cstddef>
#include <string_view>

#include <boost/mp11/list.hpp>
#include <boost/msm/front/functor_row.hpp>
#include <boost/msm/front/state_machine_def.hpp>

#include <recount/kind.hpp>

namespace recount {

// A string as a template argument.
template <std::size_t size>
struct Literal {
  // NOLINTNEXTLINE(google-explicit-constructor,modernize-avoid-c-arrays): it stands for a literal
  consteval Literal(const char (&text)[size]) { std::copy_n(text, size, characters.begin()); }
  [[nodiscard]] constexpr std::string_view view() const { return {characters.data(), size - 1}; }

  std::array<char, size> characters{};
};

template <Literal text>
struct State : boost::msm::front::state<> {
  static constexpr std::string_view name = text.view();
};

// The initial state of each region, in the order in which the regions step.
template <class... Initial>
using Regions = boost::mp11::mp_list<Initial...>;

// As a row's source: the same row for each of these states.
template <class... Source>
struct AnyOf {};

// As a row's target: run the action, but neither leave the state nor restart its timers.
using Stay = boost::msm::front::none;

// As a row's event: tried after each event that was taken, again and again until no such row
// matches.
struct Then {
  static constexpr std::string_view name = "Then";
};

// As a row's event: a timer that starts on entering a state that has a row for it, and runs for
// `delay(data)`. Leaving the state cancels it.
template <Literal text, auto delay>
struct After {
  static constexpr std::string_view name = text.view();
  static constexpr auto delay_of = delay;
};

// As a row's event: a timer that is due at `deadline(data)`, a std::optional<Time>, while the
// machine is in a state that has a row for it. It fires once for each value.
template <Literal text, auto deadline>
struct At {
  static constexpr std::string_view name = text.view();
  static constexpr auto deadline_of = deadline;
};

// As a row's action or guard: there is none.
inline constexpr std::nullptr_t none = nullptr;

// An action returns void and a guard bool. Each takes the data, then the event if it wants it, then
// a `const Context&` if it wants one. A guard gets the data as const.
template <class Source, class Event, class Target, auto action = none, auto guard = none>
struct Row {};

// The first row that matches is taken. Another table may stand for its rows.
template <class... Rows>
struct Table {};

}  // namespace recount
