#pragma once

// The building blocks of a transition table: states, rows, timers and regions. A machine's source
// file gets them through <recount/machine.hpp>, which shows how they fit together.

#include <algorithm>
#include <array>
#include <cstddef>
#include <string_view>

#include <boost/mp11/list.hpp>
#include <boost/msm/front/functor_row.hpp>
#include <boost/msm/front/state_machine_def.hpp>

#include <recount/kind.hpp>

namespace recount {

// Lets a string literal be a template argument, as in `State<"Open">`.
template <std::size_t size>
struct Literal {
  // NOLINTNEXTLINE(google-explicit-constructor,modernize-avoid-c-arrays): it stands for a literal
  consteval Literal(const char (&text)[size]) { std::copy_n(text, size, characters.begin()); }
  [[nodiscard]] constexpr std::string_view view() const { return {characters.data(), size - 1}; }

  std::array<char, size> characters{};
};

// A state: `using Open = State<"Open">;`. The name is stored in the journal, so renaming a state
// needs a new revision. A state belongs to one region and holds no data. A machine may have at most
// 64 states.
template <Literal text>
struct State : boost::msm::front::state<> {
  static constexpr std::string_view name = text.view();
};

// A machine's `initial_state`: the initial state of each region. A region consists of the states
// that rows lead to from its initial state, and the machine is always in one state of each region.
//
// Each event is offered to the regions in this order, so a guard in a later region sees what an
// action in an earlier region did to the data. An event is refused only if no region takes a row.
template <class... Initial>
using Regions = boost::mp11::mp_list<Initial...>;

// Use as a row's source to repeat the row for each of these states.
template <class... Source>
struct AnyOf {};

// Use as a row's target to run the action without leaving the state. The state's `After` timers
// keep running, whereas a row whose target is its own source restarts them.
using Stay = boost::msm::front::none;

// Use as a row's event to make an eventless row, typically with a guard that tests a threshold in
// the data. After each event that it takes, the machine tries its `Then` rows repeatedly until none
// matches. If they still match after 64 rounds, the event fails with a MachineError.
struct Then {
  static constexpr std::string_view name = "Then";
};

// Use as a row's event for a timeout. The timer starts when the machine enters a state that has a
// row for it, and fires after `delay(data)`, which returns a std::chrono duration. Leaving the
// state cancels the timer.
//
// Timers survive a restart. The timer's name is stored in the journal, and must differ from those
// of the machine's other timers and events.
//
// If a timer's row throws, its changes are undone, and the timer does not fire again. The resource
// is then Failed, with the reason TimerFailed, and its Ready condition is not True. That lasts
// until the timer is started again or cancelled. A new revision of the machine tries the timer
// again.
template <Literal text, auto delay>
struct After {
  static constexpr std::string_view name = text.view();
  static constexpr auto delay_of = delay;
};

// Like `After`, but counts only the time in which an engine was running the journal. Use it for a
// timeout on something that cannot arrive while the host is down, such as a heartbeat. A restart or
// a takeover moves the deadline by the length of the downtime.
//
// After a crash, the downtime counts from the last record. So that this is not long before the
// crash, an idle engine writes a tick after each tenth of the time to its next deadline, but at
// most one a second. A crash can make the timer late by that much, and never makes it early.
template <Literal text, auto delay>
struct AfterUptime : After<text, delay> {
  static constexpr bool counts_uptime = true;
};

// Use as a row's event for a deadline that is computed from the data. While the machine is in a
// state that has a row for the timer, it is due at `deadline(data)`, which returns a
// std::optional<Time>. An empty result means no deadline. The deadline is recomputed after each
// event, and the timer fires once for each new deadline. Otherwise it behaves like `After`.
template <Literal text, auto deadline>
struct At {
  static constexpr std::string_view name = text.view();
  static constexpr auto deadline_of = deadline;
};

// Use as a row's action or guard to say that there is none, as in a row with only a guard.
inline constexpr std::nullptr_t none = nullptr;

// One transition: in state `Source`, on `Event`, if `guard` returns true, run `action` and go to
// `Target`. The event is one of the kind's `Events`, a timer, or `Then`.
//
// An action returns void and a guard returns bool. Each is a function or a captureless lambda with
// one of these parameter lists. A guard takes `const Data&` in place of `Data&`.
//   (Data&)
//   (Data&, const Event&)
//   (Data&, const Context&)
//   (Data&, const Event&, const Context&)
template <class Source, class Event, class Target, auto action = none, auto guard = none>
struct Row {};

// A machine's `transition_table`. Each region takes the first row that matches, so put a guarded
// row before the row that serves as its fallback. An element may itself be a Table, which lets
// machines share rows.
template <class... Rows>
struct Table {};

}  // namespace recount
