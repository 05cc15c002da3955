#pragma once

// Compile-time checks for mistakes in a machine that would otherwise go unnoticed, or fail deep
// inside Boost.MSM or Cereal. Each check is a template on the one event, state or function that it
// tests, so that the compiler's error names the culprit.

#include <algorithm>
#include <concepts>
#include <type_traits>

#include <recount/context.hpp>
#include <recount/detail/codec.hpp>
#include <recount/detail/event_types.hpp>
#include <recount/report.hpp>

namespace recount::detail {

template <class Part>
concept IsState = std::derived_from<Part, boost::msm::front::state<>>;

template <class Struct>
concept Storable = std::is_empty_v<Struct> ||
                   requires(Struct value, Encoder& encoder) { value.serialize(encoder); };

// The result type of a function that accepts none of the allowed parameter lists.
struct Uncallable {};

template <class Function, class Data, class Event>
constexpr auto result_of() {
  if constexpr (std::is_invocable_v<Function, Data&, const Event&, const Context&>) {
    return std::invoke_result<Function, Data&, const Event&, const Context&>{};
  } else if constexpr (std::is_invocable_v<Function, Data&, const Event&>) {
    return std::invoke_result<Function, Data&, const Event&>{};
  } else if constexpr (std::is_invocable_v<Function, Data&, const Context&>) {
    return std::invoke_result<Function, Data&, const Context&>{};
  } else if constexpr (std::is_invocable_v<Function, Data&>) {
    return std::invoke_result<Function, Data&>{};
  } else {
    return std::type_identity<Uncallable>{};
  }
}

template <auto function, class Data, class Event>
using ResultOf = typename decltype(result_of<decltype(function), Data, Event>())::type;

// Whether the function accepts an rvalue, which means that it takes the data by value or as const.
template <class Function, class Data, class Event>
constexpr bool takes_temporary =
    std::is_invocable_v<Function, Data, const Event&, const Context&> ||
    std::is_invocable_v<Function, Data, const Event&> ||
    std::is_invocable_v<Function, Data, const Context&> || std::is_invocable_v<Function, Data>;

template <class Data>
constexpr bool check_data() {
  static_assert(Storable<Data>,
                "recount: list the fields of the kind's Data in RECOUNT_FIELDS(...)");
  static_assert(std::equality_comparable<Data>,
                "recount: add `bool operator==(const Data&) const = default;` to the kind's Data, "
                "and to each struct that it contains");
  return Storable<Data> && std::equality_comparable<Data>;
}

template <class Front>
constexpr bool check_summary() {
  using Kind = typename Front::Kind;
  if constexpr (requires { typename Kind::Summary; }) {
    constexpr bool comparable = std::equality_comparable<typename Kind::Summary>;
    constexpr bool given = requires(const typename Kind::Data& data) {
      Front::summary(data);
    } || requires(const typename Kind::Data& data, States states) { Front::summary(data, states); };
    static_assert(
        comparable,
        "recount: add `bool operator==(const Summary&) const = default;` to the kind's Summary");
    static_assert(given,
                  "recount: add `static Summary summary(const Data&, States)` to the machine, "
                  "since its kind has a Summary");
    return comparable && given;
  }
  return true;
}

template <class Event>
constexpr bool check_event() {
  if constexpr (!ChildKind<Event>::value) {
    constexpr bool tagged = requires { Event::tag.version; };
    static_assert(tagged, "recount: add `static constexpr Tag tag{\"ItsName\"};` to this event");
    static_assert(Storable<Event>, "recount: list the fields of this event in RECOUNT_FIELDS(...)");
    return tagged && Storable<Event>;
  }
  return true;
}

template <class Kind, class From, class On, class To>
constexpr bool check_columns() {
  constexpr bool ordered =
      IsState<From> && !IsState<On> && (IsState<To> || std::is_same_v<To, Stay>);
  constexpr bool declared =
      Kind::Events::template has<On> || IsTimer<On>::value || std::is_same_v<On, Then>;
  static_assert(ordered,
                "recount: write a row as Row<from, event, to, action, guard>, where from and to "
                "are State<\"Name\">");
  static_assert(declared || !ordered, "recount: add this row's event to the kind's Events");
  return ordered && declared;
}

template <auto action, class Data, class Event>
constexpr bool check_action() {
  using Result = ResultOf<action, Data, Event>;
  constexpr bool callable =
      std::is_null_pointer_v<decltype(action)> || !std::is_same_v<Result, Uncallable>;
  constexpr bool is_action = std::is_void_v<Result> || std::is_same_v<Result, Uncallable>;
  static_assert(callable,
                "recount: an action takes (Data&), then optionally its row's event, then "
                "optionally (const Context&)");
  static_assert(is_action,
                "recount: an action returns void; if this is a guard, write `none` before it");
  // A temporary cannot bind to Data&, so an action that accepts one cannot change the data.
  constexpr bool can_change = !is_action || !takes_temporary<decltype(action), Data, Event>;
  static_assert(can_change, "recount: this action cannot change the data; take it as Data&");
  return callable && is_action && can_change;
}

template <auto guard, class Data, class Event>
constexpr bool check_guard() {
  constexpr bool is_guard = std::is_null_pointer_v<decltype(guard)> ||
                            std::is_same_v<ResultOf<guard, const Data, Event>, bool>;
  static_assert(is_guard,
                "recount: a guard returns bool, and takes (const Data&), then optionally its "
                "row's event; if this is an action, put it before the guard");
  return is_guard;
}

template <class Timer, class Data>
constexpr bool check_timer() {
  if constexpr (Countdown<Timer>) {
    constexpr bool returns_duration =
        std::is_invocable_r_v<Duration, decltype(Timer::delay_of), const Data&>;
    static_assert(
        returns_duration,
        "recount: After takes a function from (const Data&) to a duration; for a time, use At");
    return returns_duration;
  } else if constexpr (Deadline<Timer>) {
    constexpr bool returns_time =
        std::is_invocable_r_v<std::optional<Time>, decltype(Timer::deadline_of), const Data&>;
    static_assert(returns_time,
                  "recount: At takes a function from (const Data&) to std::optional<Time>; for a "
                  "duration, use After");
    return returns_time;
  }
  return true;
}

template <class Kind, class Row>
constexpr bool check_row() {
  if constexpr (check_columns<Kind, FromOf<Row>, OnOf<Row>, ToOf<Row>>()) {
    return check_timer<OnOf<Row>, typename Kind::Data>() &&
           check_action<Row::action, typename Kind::Data, OnOf<Row>>() &&
           check_guard<Row::guard, typename Kind::Data, OnOf<Row>>();
  }
  return false;
}

template <class Event, bool has_row>
constexpr bool check_handled() {
  static_assert(has_row,
                "recount: this event has no row; give it one, or take it out of the kind's Events");
  return has_row;
}

// A parent cannot refuse a Child<> event, so some region must have a row for it in every state.
template <class Event, class Layout>
constexpr bool check_child_handled() {
  constexpr bool always =
      !ChildKind<Event>::value || std::ranges::any_of(Layout::regions, [](StateSet region) {
        return (region & ~Layout::template states_handling<Event>) == 0;
      });
  static_assert(
      always,
      "recount: updates from this child would be lost; give this Child<> a row in every state of "
      "one region, with no action where it does not matter");
  return always;
}

// If an event changes the spec, something must bring the conditions up to the new generation.
template <class Front, class... Event>
constexpr bool check_generations() {
  constexpr bool says_when_observed = Front::follows_spec || !(ChangesSpec<Event> || ...) ||
                                      (ObservesSpec<Event> || ...) ||
                                      ((ChangesSpec<Event> || ChildKind<Event>::value) && ...);
  static_assert(
      says_when_observed,
      "recount: say when a new spec has been seen: add `static constexpr bool observes_spec = "
      "true;` to the events that show it, or set `follows_spec = true` in the machine");
  return says_when_observed;
}

template <class State, std::size_t regions>
constexpr bool check_state() {
  static_assert(regions >= 1,
                "recount: no row leads to this state; add one, or list it in initial_state as a "
                "region of its own");
  static_assert(regions <= 1,
                "recount: a row leads into another region, or two states have one name; keep each "
                "region's rows to states of its own");
  return regions == 1;
}

template <class Layout>
constexpr bool check_table() {
  constexpr bool names_are_unique = [] {
    auto trigger_names = part_names(typename Layout::Triggers{});
    std::ranges::sort(trigger_names);
    return std::ranges::adjacent_find(trigger_names) == trigger_names.end();
  }();
  static_assert(names_are_unique, "recount: two events or timers have one name; give each its own");
  return names_are_unique &&
         []<class... Event, class... State>(mp::mp_list<Event...>, mp::mp_list<State...>) {
           return (check_handled<Event, Layout::template states_handling<Event> != 0>() && ...) &&
                  (check_child_handled<Event, Layout>() && ...) &&
                  (check_state<State, Layout::regions_with(Layout::template bit<State>)>() && ...);
         }(typename Layout::Declared{}, typename Layout::StateList{});
}

template <class Front>
constexpr bool check_indexes() {
  constexpr bool names_are_unique = std::ranges::all_of(Front::indexes, [](const auto& index) {
    return !index.name.empty() && std::ranges::count_if(Front::indexes, [&](const auto& other) {
                                    return other.name == index.name;
                                  }) == 1;
  });
  static_assert(names_are_unique, "recount: give each of the machine's indexes a name of its own");
  return names_are_unique;
}

// Checks the table as a whole only if its parts are valid, so that one mistake gives one error.
template <class Front>
constexpr bool is_valid_machine() {
  using Kind = typename Front::Kind;
  constexpr bool parts = []<class... Event, class... Row>(Events<Event...>, mp::mp_list<Row...>) {
    return check_data<typename Kind::Data>() && check_summary<Front>() && check_indexes<Front>() &&
           (check_event<Event>() && ...) && (check_row<Kind, Row>() && ...) &&
           check_generations<Front, Event...>();
  }(typename Kind::Events{}, typename Flat<typename Front::transition_table>::type{});
  if constexpr (parts) return check_table<TableLayout<Front>>();
  return false;
}

}  // namespace recount::detail
