#include "bench/workloads/flat.hpp"

#include <algorithm>
#include <random>

namespace recount::bench {

std::vector<AddressedEvent> draw_events(std::size_t links, std::size_t count) {
  std::mt19937 random(1);
  const auto below = [&](std::size_t limit) {
    return static_cast<std::uint32_t>(random() % limit);
  };
  const auto any_event = [&]() -> LinkEvent {
    switch (below(4)) {
      case 0: return Dialled{below(1000)};
      case 1: return Answered{1 + below(8)};
      case 2: return Dropped{};
      default: return Probed{below(2) == 0};
    }
  };
  BareLinks model(links);
  std::vector<AddressedEvent> events;
  events.reserve(count);
  std::size_t changes_of_state = 0;
  while (events.size() < count) {
    AddressedEvent next{below(links), any_event()};
    BareLinks::Effect effect{};
    while ((effect = model.step_with_effect(next)) == BareLinks::Effect::none)
      next.event = any_event();
    changes_of_state += effect == BareLinks::Effect::state ? 1 : 0;
    events.push_back(next);
  }
  if (2 * changes_of_state < count) throw Error("too few of the events change a state");
  return events;
}

std::vector<LinkState> states_after(std::size_t links, std::span<const AddressedEvent> events) {
  BareLinks bare(links);
  bare.run(events);
  return bare.states();
}

LinkHost::LinkHost(const std::filesystem::path& folder, std::size_t count, Syncing syncing)
    : own_engine_(std::make_unique<Engine>(
          folder, Engine::Options{.rules = Rules::of<Link>(), .sync = syncing == Syncing::on})),
      engine_(own_engine_.get()) {
  ensure_links(count);
}

void LinkHost::ensure_links(std::size_t count) {
  links_.reserve(count);
  while (links_.size() < count) {
    engine_->batch([&, end = std::min(count, links_.size() + 16 * batch_size)] {
      while (links_.size() < end)
        links_.push_back(engine_->ensure<Link>("lab", "link-" + std::to_string(links_.size())));
    });
  }
}

void LinkHost::send(const AddressedEvent& next) const {
  std::visit([&](const auto& event) { links_[next.link].send(event).check(); }, next.event);
}

void LinkHost::post(const AddressedEvent& next) const {
  std::visit([&](const auto& event) { links_[next.link].post(event); }, next.event);
}

void LinkHost::send_in_batches(std::span<const AddressedEvent> events) {
  for (std::size_t first = 0; first < events.size(); first += batch_size) {
    engine_->batch([&] {
      for (const AddressedEvent& next :
           events.subspan(first, std::min(batch_size, events.size() - first)))
        send(next);
    });
  }
}

std::vector<LinkState> LinkHost::states() const {
  std::vector<LinkState> states;
  states.reserve(links_.size());
  for (const Handle<Link>& link : links_) states.push_back({link.status().states, link.data()});
  return states;
}

}  // namespace recount::bench
