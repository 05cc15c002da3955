#pragma once

// Runs one event through a machine's table, on Boost.MSM.

#include <array>
#include <bit>
#include <cstddef>
#include <string_view>
#include <type_traits>

#include <boost/mp11/mpl.hpp>
#include <boost/msm/back/state_machine.hpp>

#include <recount/context.hpp>
#include <recount/detail/layout.hpp>

namespace recount::detail {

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

// The unqualified name, as the compiler spells it. It goes into messages, and is never stored.
template <auto function>
consteval std::string_view function_name() {
  std::string_view name = spelling<function>();
  name = name.substr(0, name.find('<'));
  return name.substr(name.find_last_of(":&") + 1);
}

template <class Front>
class Stepper {
  using Shape = Layout<Front>;
  using Data = typename Front::Kind::Data;

  template <class Row>
  struct Act {
    void operator()(const auto& event, auto& back, auto& /*source*/, auto& /*target*/) const {
      back.context->note_row(mp::mp_find<typename Shape::Rows, Row>::value);
      back.entered |= Shape::template bit<typename Row::To>;
      if constexpr (!std::is_null_pointer_v<decltype(Row::action)>) {
        call<Row::action>(*back.data, event, *back.context);
      }
    }
  };

  template <class Row>
  struct Guard {
    bool operator()(const auto& event, auto& back, auto& /*source*/, auto& /*target*/) const {
      if constexpr (!std::is_null_pointer_v<decltype(Row::guard)>) {
        if (!call<Row::guard>(std::as_const(*back.data), event, *back.context)) {
          if constexpr (requires { Row::On::tag; }) {
            back.context->note_refusal(function_name<Row::guard>());
          }
          return false;
        }
      }
      return true;
    }
  };

  template <class Row>
  using MsmRow = boost::msm::front::Row<FromOf<Row>, OnOf<Row>, ToOf<Row>, Act<Row>, Guard<Row>>;

  struct MsmFront : boost::msm::front::state_machine_def<MsmFront> {
    using initial_state = typename Shape::Initial;
    // Reversed, since MSM tries the last row first.
    using transition_table = mp::mp_reverse<mp::mp_transform<MsmRow, typename Shape::Rows>>;
    // Without the first MSM swallows exceptions; without the second, one exception wedges it.
    using no_exception_thrown = void;
    using no_message_queue = void;

    // The default asserts.
    void no_transition(const auto& /*event*/, auto& /*back*/, int /*state*/) {}

    Data* data = nullptr;
    const Context* context = nullptr;
    StateSet entered = 0;
  };
  using Back = boost::msm::back::state_machine<MsmFront>;

  // MSM numbers the states by the order of the rows. Those numbers never leave this class.
  static constexpr auto msm_ids = []<class... State>(mp::mp_list<State...>) {
    return std::array{int{boost::msm::back::get_state_id<typename Back::stt, State>::value}...};
  }(typename Shape::StateList{});

  static constexpr auto bits_by_msm_id = [] {
    std::array<StateSet, Shape::state_count> bits{};
    for (std::size_t state = 0; state < bits.size(); ++state) {
      bits.at(static_cast<std::size_t>(msm_ids.at(state))) = StateSet{1} << state;
    }
    return bits;
  }();

 public:
  struct Step {
    bool taken = false;
    StateSet entered = 0;
  };

  // The back end lives for one event. Its states are written in place of `start()`, which would
  // enter them anew.
  template <class Event>
  static Step step(StateSet& states, Data& data, const Event& event, const Context& context) {
    Back back;
    back.data = &data;
    back.context = &context;
    const std::span ids(const_cast<int*>(back.current_state()), Shape::region_count);
    for (std::size_t region = 0; region < ids.size(); ++region) {
      ids[region] =
          msm_ids[static_cast<std::size_t>(std::countr_zero(states & Shape::regions[region]))];
    }
    // Regions OR their results together.
    const bool taken = (back.process_event(event) & boost::msm::back::HANDLED_TRUE) != 0;
    states = 0;
    for (const int id : ids) states |= bits_by_msm_id[static_cast<std::size_t>(id)];
    return {.taken = taken, .entered = back.entered};
  }
};

}  // namespace recount::detail
