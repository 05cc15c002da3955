#pragma once

// Runs one event through a machine's table.
//
// Boost.MSM runs the rows that change state on an event. Most rows of a real table are `Then` and
// `Stay` rows, and each row given to MSM is costly to compile, so those are called directly.

#include <array>
#include <bit>
#include <cstddef>
#include <string_view>
#include <type_traits>

#include <boost/mp11/mpl.hpp>
#include <boost/msm/back/state_machine.hpp>

#include <recount/context.hpp>
#include <recount/detail/table_layout.hpp>

namespace recount::detail {

// Calls an action or a guard with the arguments that it takes.
template <auto function, class Data, class Event>
decltype(auto) call(Data& data, const Event& event, const Context& context) {
  using Function = decltype(function);
  if constexpr (std::is_invocable_v<Function, Data&, const Event&, const Context&>) {
    return function(data, event, context);
  } else if constexpr (std::is_invocable_v<Function, Data&, const Event&>) {
    return function(data, event);
  } else if constexpr (std::is_invocable_v<Function, Data&, const Context&>) {
    return function(data, context);
  } else {
    return function(data);
  }
}

// Returns the unqualified name of a guard. It depends on the compiler, so it is only for messages.
template <auto function>
consteval std::string_view function_name() {
  std::string_view name = qualified_function_name<function>();
  name = name.substr(0, name.find('<'));
  return name.substr(name.find_last_of(":&") + 1);
}

// As in MSM, a row for an event also takes any event that derives from it.
template <class Row, class Event>
constexpr bool takes = std::is_base_of_v<OnOf<Row>, Event>;

// Whether each row of the table runs in MSM. MSM's rows are tried before the others, so a `Stay`
// row runs in MSM too if it must be tried before one of MSM's rows.
template <class Layout>
constexpr auto runs_in_msm = []<class... Row, class... Event>(mp::mp_list<Row...>,
                                                              mp::mp_list<Event...> events) {
  using Events = decltype(events);
  constexpr bool events_overlap =
      ((mp::mp_count_if_q<Events, mp::mp_bind_front<std::is_base_of, Event>>::value > 1) || ...);
  constexpr std::size_t count = sizeof...(Row);
  constexpr std::array<StateSet, count> source{Layout::template bit<FromOf<Row>>...};
  constexpr std::array<std::size_t, count> event{mp::mp_find<Events, OnOf<Row>>::value...};
  constexpr std::array<bool, count> is_then{std::is_same_v<OnOf<Row>, Then>...};
  constexpr std::array<bool, count> is_stay{std::is_same_v<ToOf<Row>, Stay>...};

  std::array<bool, count> in_msm{};
  // For each event, the states that have an MSM row further down the table.
  std::array<StateSet, sizeof...(Event)> later{};
  for (std::size_t row = count; row-- > 0;) {
    StateSet& sources = later.at(events_overlap ? 0 : event.at(row));
    in_msm.at(row) = !is_then.at(row) && (!is_stay.at(row) || (sources & source.at(row)) != 0);
    if (in_msm.at(row)) sources |= source.at(row);
  }
  return in_msm;
}(typename Layout::Rows{}, typename Layout::Triggers{});

// Runs the table of the machine `Front`. It keeps no state between events.
template <class Front>
class Stepper {
  using Layout = TableLayout<Front>;
  using Data = typename Front::Kind::Data;

  // A row, and its position in the table.
  template <class ItsRow, class Position>
  struct Numbered : ItsRow {
    static constexpr std::size_t position = Position::value;
    static constexpr bool in_msm = runs_in_msm<Layout>[position];
  };
  template <class Row>
  using InMsm = mp::mp_bool<Row::in_msm>;
  using Rows = mp::mp_transform<Numbered, typename Layout::Rows,
                                mp::mp_iota<mp::mp_size<typename Layout::Rows>>>;
  using MsmRows = mp::mp_copy_if<Rows, InMsm>;
  using DirectRows = mp::mp_remove_if<Rows, InMsm>;

  // The states in which one of these rows could take the event.
  template <class Event, class... Row>
  static constexpr StateSet sources_of(mp::mp_list<Row...> /*rows*/) {
    return ((takes<Row, Event> ? Layout::template bit<FromOf<Row>> : 0) | ... | StateSet{0});
  }

  // What an event did in one region.
  struct Result {
    bool taken = false;
    StateSet target = 0;  // empty if the region did not enter a state
  };

  template <auto guard, class On, class Event>
  static bool check_guard(const Data& data, const Event& event, const Context& context) {
    if constexpr (!std::is_null_pointer_v<decltype(guard)>) {
      if (!call<guard>(data, static_cast<const On&>(event), context)) {
        if constexpr (requires { On::tag; }) context.note_refusal(function_name<guard>());
        return false;
      }
    }
    return true;
  }

  template <auto action, class On, class Event>
  static void run_row(std::size_t position, Data& data, const Event& event,
                      const Context& context) {
    context.note_row(position);
    if constexpr (!std::is_null_pointer_v<decltype(action)>) {
      call<action>(data, static_cast<const On&>(event), context);
    }
  }

  template <class Event, StateSet region>
  struct Takes {
    template <class Row>
    using fn = mp::mp_bool<takes<Row, Event> && (Layout::template bit<FromOf<Row>> & region) != 0>;
  };

  // Runs the first of these rows that starts in the state and whose guard lets it run. The calls
  // are direct, so that the compiler can inline the guards and share the work that they have in
  // common.
  template <class Event, class... Row>
  static Result step_directly(mp::mp_list<Row...> /*rows*/, [[maybe_unused]] StateSet state,
                              Data& data, const Event& event, const Context& context) {
    Result result;
    static_cast<void>(
        ((state == Layout::template bit<FromOf<Row>> &&
          check_guard<Row::guard, OnOf<Row>>(data, event, context) &&
          (result = {.taken = true, .target = Layout::template bit<ToOf<Row>>},
           run_row<Row::action, OnOf<Row>>(Row::position, data, event, context), true)) ||
         ...));
    return result;
  }

  template <class Row>
  struct MsmAction {
    void operator()(const auto& event, auto& back, auto& /*source*/, auto& /*target*/) const {
      back.result = {.taken = true, .target = Layout::template bit<ToOf<Row>>};
      run_row<Row::action, OnOf<Row>>(Row::position, *back.data, event, *back.context);
    }
  };

  template <class Row>
  struct MsmGuard {
    bool operator()(const auto& event, auto& back, auto& /*source*/, auto& /*target*/) const {
      return check_guard<Row::guard, OnOf<Row>>(*back.data, event, *back.context);
    }
  };

  template <class Row>
  using MsmRow =
      boost::msm::front::Row<FromOf<Row>, OnOf<Row>, ToOf<Row>, MsmAction<Row>, MsmGuard<Row>>;

  // To MSM the machine has one region, and `step` gives it each real region's state in turn.
  struct MsmFront : boost::msm::front::state_machine_def<MsmFront> {
    using initial_state = mp::mp_front<typename Layout::Initial>;
    // Reversed, since MSM tries the last row first.
    using transition_table = mp::mp_reverse<mp::mp_transform<MsmRow, MsmRows>>;
    // Without the first option MSM swallows exceptions. Without the second, it takes no more events
    // after an exception.
    using no_exception_thrown = void;
    using no_message_queue = void;

    // MSM's default asserts when no row matches. Here that is an ordinary result.
    void no_transition(const auto& /*event*/, auto& /*back*/, int /*state*/) {}

    Data* data = nullptr;
    const Context* context = nullptr;
    Result result;
  };

  // MSM's number for each state that is the source of one of its rows. MSM numbers states by the
  // order of the rows, so those numbers never leave this class.
  template <class Back>
  static constexpr auto msm_ids = []<class... State>(mp::mp_list<State...>) {
    std::array<int, Layout::state_count> ids{};
    ((ids.at(mp::mp_find<typename Layout::StateList, State>::value) =
          boost::msm::back::get_state_id<typename Back::stt, State>::value),
     ...);
    return ids;
  }(mp::mp_unique<mp::mp_transform<FromOf, MsmRows>>{});

  template <class Event>
  static Result step_msm(std::size_t state, Data& data, const Event& event,
                         const Context& context) {
    constexpr StateSet sources = sources_of<Event>(MsmRows{});
    if constexpr (sources != 0) {
      if ((sources & StateSet{1} << state) != 0) {
        // The back end lives for one event. Its state is written directly, because `start()` would
        // enter the initial state.
        using Back = boost::msm::back::state_machine<MsmFront>;
        Back back;
        back.data = &data;
        back.context = &context;
        *const_cast<int*>(back.current_state()) = msm_ids<Back>[state];
        back.process_event(event);
        return back.result;
      }
    }
    return {};
  }

 public:
  struct Step {
    bool taken = false;    // a row of some region took the event
    StateSet entered = 0;  // includes a state that a row left and entered again
  };

  // Gives the event to each region in order. `states` changes only at the end, so that every action
  // and guard sees the states that the machine was in when the event came.
  template <class Event>
  static Step step(StateSet& states, Data& data, const Event& event, const Context& context) {
    Step step;
    StateSet next = states;
    mp::mp_for_each<mp::mp_iota_c<Layout::region_count>>([&](auto index) {
      constexpr StateSet region = Layout::regions[decltype(index)::value];
      if constexpr ((region & sources_of<Event>(Rows{})) != 0) {
        const auto state = static_cast<std::size_t>(std::countr_zero(states & region));
        Result result = step_msm(state, data, event, context);
        if (!result.taken) {
          result = step_directly(mp::mp_copy_if_q<DirectRows, Takes<Event, region>>{},
                                 states & region, data, event, context);
        }
        if (result.target != 0) next = (next & ~region) | result.target;
        step.taken |= result.taken;
        step.entered |= result.target;
      }
    });
    states = next;
    return step;
  }
};

}  // namespace recount::detail
