#include <boost/mp11/mpl.hpp>
#include <boost/msm/back/state_machine.hpp>

#include "bench/link_table.hpp"

namespace recount::bench {
namespace {

namespace msm = boost::msm;

template <auto function>
struct Call {
  auto operator()(const auto& event, auto& machine, auto& /*source*/, auto& /*target*/) const {
    if constexpr (std::is_null_pointer_v<decltype(function)>) {
      return true;
    } else {
      return function(machine.data, event);
    }
  }
};

template <class Source, class Event, class Target, auto action, auto guard>
struct BareRow : msm::front::Row<Source, Event, Target, Call<action>, Call<guard>> {};

struct BareLink : msm::front::state_machine_def<BareLink> {
  using initial_state = boost::mp11::mp_list<Idle, Sound>;
  using transition_table = LinkTable<boost::mp11::mp_list, BareRow>;
  using no_exception_thrown = void;
  using no_message_queue = void;

  void no_transition(const auto& /*event*/, auto& /*machine*/, int /*state*/) {}

  Link::Data data;
};

}  // namespace

std::vector<Link::Data> run_bare(std::size_t links, std::span<const Addressed> events) {
  std::vector<msm::back::state_machine<BareLink>> machines(links);
  for (auto& machine : machines) machine.start();
  for (const Addressed& next : events) {
    std::visit([&](const auto& event) { machines[next.link].process_event(event); }, next.event);
  }
  std::vector<Link::Data> data;
  data.reserve(links);
  for (const auto& machine : machines) data.push_back(machine.data);
  return data;
}

}  // namespace recount::bench
