#include "bench/baselines/bare.hpp"

#include <recount/detail/codec.hpp>
#include <recount/error.hpp>

#include "bench/baselines/bare_machine.hpp"

namespace recount::bench {
namespace {

namespace mp = boost::mp11;

struct Front : BareFront<Front> {};
using Back = boost::msm::back::state_machine<Front>;

void step(Back& machine, const LinkEvent& next) {
  std::visit([&](const auto& event) { machine.process_event(event); }, next);
}

}  // namespace

struct BareLinks::Machines {
  explicit Machines(std::size_t count) : all(count) {}

  std::vector<Back> all;
  Decoder decoder;
};

BareLinks::BareLinks(std::size_t count) : machines_(std::make_unique<Machines>(count)) {
  for (Back& machine : machines_->all) machine.start();
}

BareLinks::~BareLinks() = default;

void BareLinks::run(std::span<const AddressedEvent> events) {
  const std::span all(machines_->all);
  for (const AddressedEvent& next : events) step(all[next.link], next.event);
}

void BareLinks::run_prefetching(std::span<const AddressedEvent> events) {
  constexpr std::size_t ahead = 8;
  const std::span all(machines_->all);
  for (std::size_t index = 0; index < events.size(); ++index) {
    if (index + ahead < events.size()) __builtin_prefetch(&all[events[index + ahead].link], 1);
    step(all[events[index].link], events[index].event);
  }
}

void BareLinks::step_stored(LinkNumber link, std::size_t type, std::string_view payload) {
  mp::mp_with_index<std::variant_size_v<LinkEvent>>(type, [&](auto index) {
    using Event = std::variant_alternative_t<index, LinkEvent>;
    machines_->all.at(link).process_event(machines_->decoder.decode_all<Event>(payload));
  });
}

BareLinks::Effect BareLinks::step_with_effect(const AddressedEvent& next) {
  Back& machine = machines_->all[next.link];
  const Link::Data data = machine.data;
  const auto ids = state_ids(machine);
  step(machine, next.event);
  if (ids != state_ids(machine)) return Effect::state;
  return data != machine.data ? Effect::data : Effect::none;
}

std::vector<LinkState> BareLinks::states() const {
  std::vector<LinkState> states;
  for (const Back& machine : machines_->all) {
    const auto [first, second] = state_ids(machine);
    states.push_back({{state_name<Back>(first), state_name<Back>(second)}, machine.data});
  }
  return states;
}

void expect_same(std::string_view who, const std::vector<LinkState>& found,
                 const std::vector<LinkState>& wanted) {
  if (found != wanted) throw Error(std::string(who) + " ended in other states than it should");
}

}  // namespace recount::bench
