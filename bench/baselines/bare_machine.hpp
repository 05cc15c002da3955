#pragma once

// The link's table as a plain Boost.MSM machine.

#include <array>
#include <string>

#include <boost/mp11/mpl.hpp>
#include <boost/msm/back/state_machine.hpp>

#include "bench/link/link_table.hpp"

namespace recount::bench {

template <auto function>
struct BareCall {
  auto operator()(const auto& event, auto& machine, auto& /*source*/, auto& /*target*/) const {
    if constexpr (std::is_null_pointer_v<decltype(function)>) {
      return true;
    } else {
      return function(machine.data, event);
    }
  }
};

template <class Source, class Event, class Target, auto action, auto guard>
struct BareRow : boost::msm::front::Row<Source, Event, Target, BareCall<action>, BareCall<guard>> {
};

// Each source file derives a front end of its own, in an unnamed namespace. The machine's functions
// then have internal linkage, so the compiler inlines them as it would in a program of one file.
template <class Front>
struct BareFront : boost::msm::front::state_machine_def<Front> {
  using initial_state = boost::mp11::mp_list<Idle, Sound>;
  using transition_table = LinkTable<boost::mp11::mp_list, BareRow>;
  using no_exception_thrown = void;
  using no_message_queue = void;

  void no_transition(const auto& /*event*/, auto& /*machine*/, int /*state*/) {}

  Link::Data data;
};

template <class Back, class State>
inline constexpr int state_id = boost::msm::back::get_state_id<typename Back::stt, State>::value;

std::array<int, 2> state_ids(const auto& machine) {
  return {machine.current_state()[0], machine.current_state()[1]};
}

template <class Back>
std::string state_name(int id) {
  std::string name;
  boost::mp11::mp_for_each<boost::mp11::mp_list<Idle, Dialling, Up, Sound, Suspect, Broken>>(
      [&]<class State>(const State&) {
        if (state_id<Back, State> == id) name = State::name;
      });
  return name;
}

}  // namespace recount::bench
