#pragma once

// Works out a machine's states, regions, timers and rows from its table, at compile time.

#include <array>
#include <cstddef>
#include <source_location>
#include <string_view>
#include <type_traits>

#include <boost/mp11/algorithm.hpp>

#include <recount/detail/instance.hpp>
#include <recount/kind.hpp>
#include <recount/table.hpp>

namespace recount::detail {

namespace mp = boost::mp11;

// A row with a single source state.
template <class Source, class Event, class Target, auto action_function, auto guard_function>
struct FlatRow {
  using From = Source;
  using On = Event;
  using To = Target;
  static constexpr auto action = action_function;
  static constexpr auto guard = guard_function;
};

// Expands each AnyOf and each nested Table, to give a list of FlatRow in the order of the table.
template <class Rows>
struct Flat;
template <class Source, class Event, class Target, auto action, auto guard>
struct Flat<Row<Source, Event, Target, action, guard>>
    : std::type_identity<mp::mp_list<FlatRow<Source, Event, Target, action, guard>>> {};
template <class... Source, class Event, class Target, auto action, auto guard>
struct Flat<Row<AnyOf<Source...>, Event, Target, action, guard>>
    : std::type_identity<mp::mp_list<FlatRow<Source, Event, Target, action, guard>...>> {};
template <class... Rows>
struct Flat<Table<Rows...>>
    : std::type_identity<mp::mp_append<mp::mp_list<>, typename Flat<Rows>::type...>> {};

template <class Row>
using FromOf = typename Row::From;
template <class Row>
using OnOf = typename Row::On;
template <class Row>
using ToOf = typename Row::To;

// An `After` timer.
template <class Event>
concept Countdown = requires { Event::delay_of; };
// An `AfterUptime` timer, which is also a Countdown.
template <class Event>
concept UptimeCountdown = requires { Event::counts_uptime; };
// An `At` timer.
template <class Event>
concept Deadline = requires { Event::deadline_of; };
template <class Event>
using IsTimer = mp::mp_bool<Countdown<Event> || Deadline<Event>>;

// Whether the event is a Child<K>. If so, `type` is K.
template <class Event>
struct ChildKind : std::false_type {};
template <class Kind>
struct ChildKind<Child<Kind>> : std::true_type {
  using type = Kind;
};

// Returns the name of a state, event or timer. The name of Stay is empty.
template <class Part>
constexpr std::string_view part_name() {
  if constexpr (ChildKind<Part>::value) {
    return ChildKind<Part>::type::kind;
  } else if constexpr (requires { Part::tag; }) {
    return Part::tag.name;
  } else if constexpr (std::is_same_v<Part, Stay>) {
    return {};
  } else {
    return Part::name;
  }
}

// Returns the name of an action or a guard, with its namespaces and template arguments. It is cut
// out of the compiler's name for this instantiation.
template <auto function>
consteval std::string_view qualified_function_name() {
  if (std::is_null_pointer_v<decltype(function)>) return {};
  std::string_view name = std::source_location::current().function_name();
  name = name.substr(name.find("function = ") + std::string_view("function = ").size());
  if (name.find("lambda") != std::string_view::npos) return "a lambda";
  return name.substr(0, name.find_first_of(";]"));
}

template <class... Part>
constexpr auto part_names(mp::mp_list<Part...> /*parts*/) {
  return std::array<std::string_view, sizeof...(Part)>{part_name<Part>()...};
}

// `Front` is the machine's struct, which Boost.MSM calls the front end.
template <class Front>
struct TableLayout {
  using Rows = typename Flat<typename Front::transition_table>::type;
  using Initial = typename Front::initial_state;
  using StateList =
      mp::mp_remove<mp::mp_unique<mp::mp_append<Initial, mp::mp_transform<FromOf, Rows>,
                                                mp::mp_transform<ToOf, Rows>>>,
                    Stay>;
  // The events that have rows, including timers and Then.
  using Triggers = mp::mp_unique<mp::mp_transform<OnOf, Rows>>;
  using Timers = mp::mp_copy_if<Triggers, IsTimer>;
  // The events that the kind lists.
  using Declared = mp::mp_rename<typename Front::Kind::Events, mp::mp_list>;

  static constexpr std::size_t state_count = mp::mp_size<StateList>::value;
  static constexpr std::size_t region_count = mp::mp_size<Initial>::value;
  static_assert(state_count <= 64, "recount: a machine has at most 64 states");

  // The set that contains only that state. It is empty for Stay.
  template <class State>
  static constexpr StateSet bit =
      std::is_same_v<State, Stay> ? 0 : StateSet{1} << (mp::mp_find<StateList, State>::value % 64);

  // The states that have a row for the event.
  template <class Event>
  static constexpr StateSet states_handling = []<class... Row>(mp::mp_list<Row...>) {
    return ((std::is_same_v<OnOf<Row>, Event> ? bit<FromOf<Row>> : 0) | ... | StateSet{0});
  }(Rows{});

  // The states of each region: those that can be reached from the region's initial state.
  static constexpr auto regions = []<class... First, class... Row>(mp::mp_list<First...>,
                                                                   mp::mp_list<Row...>) {
    std::array<StateSet, region_count> reached{bit<First>...};
    for (StateSet& region : reached) {
      for (std::size_t pass = 0; pass < state_count; ++pass) {
        ((region |= (region & bit<FromOf<Row>>) != 0 ? bit<ToOf<Row>> : 0), ...);
      }
    }
    return reached;
  }(Initial{}, Rows{});

  // The number of regions that contain the state. In a valid machine it is 1.
  static constexpr std::size_t regions_with(StateSet state) {
    return static_cast<std::size_t>(
        std::ranges::count_if(regions, [state](StateSet region) { return (region & state) != 0; }));
  }

  static constexpr auto states = []<class... State>(mp::mp_list<State...>) {
    const auto region_of = [](StateSet state) {
      std::size_t region = 0;
      while (region + 1 < region_count && (regions.at(region) & state) == 0) ++region;
      return region;
    };
    return std::array{StateType{.name = State::name,
                                .region = region_of(bit<State>),
                                .region_states = regions.at(region_of(bit<State>))}...};
  }(StateList{});

  static constexpr auto timers = part_names(Timers{});
  static constexpr auto counts_uptime = []<class... Event>(mp::mp_list<Event...>) {
    return std::array<bool, sizeof...(Event)>{UptimeCountdown<Event>...};
  }(Timers{});

  static constexpr auto rows = []<class... Row>(mp::mp_list<Row...>) {
    return std::array<RowType, sizeof...(Row)>{
        RowType{.from = part_name<FromOf<Row>>(),
                .event = part_name<OnOf<Row>>(),
                .to = part_name<ToOf<Row>>(),
                .action = qualified_function_name<Row::action>(),
                .guard = qualified_function_name<Row::guard>()}...};
  }(Rows{});
};

}  // namespace recount::detail
