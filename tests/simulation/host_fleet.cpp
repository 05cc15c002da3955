// The part of the simulated host that drives the workers, whose machines differ between releases.

#include <fmt/core.h>

#include "engine/core/write/engine_impl.hpp"
#include "tests/simulation/host.hpp"

namespace recount::test {
namespace {

std::string random_worker(Random& rng) { return fmt::format("w{}", rng.below(5)); }

// Mostly returns an order that a worker in that phase takes.
Order random_order(Random& rng, const Release& release, Phase phase) {
  if (rng.one_in(8)) return rng.one_of({Order::start, Order::come_up, Order::work, Order::stop});
  if (phase == Phase::starting) return rng.one_of({Order::come_up, Order::work});
  if (phase == Phase::worn) return Order::stop;
  if (phase != Phase::running) return Order::start;
  return rng.one_of(
      {Order::work, Order::work, Order::stop, release.takes_boosts ? Order::boost : Order::work});
}

// Removes what `Engine::at` does not show, and what it converts to the present release.
FleetState without_hidden_fields(FleetState state) {
  for (WorkerState& worker : state.workers | std::views::values) {
    worker.shifts.reset();
    worker.deadline.reset();
  }
  return state;
}

}  // namespace

// No public call shows a resource's deadlines, so they are read from the engine's state.
FleetState SimulatedHost::read_fleet() {
  FleetState state = build().read(engine());
  core::EngineImpl::of(engine()).read([&](const core::StateStore& state_store) {
    for (const core::Resource* resource : state_store.sorted_by_incarnation()) {
      if (resource->name.kind != "Worker") continue;
      for (const auto& [deadline, has_fired] : resource->instance->timers()) {
        if (deadline && !has_fired) state.workers.at(resource->name.name).deadline = deadline;
      }
    }
    return state_store.head;
  });
  return state;
}

void SimulatedHost::change_workers(Random& rng) {
  const Release& release = releases.at(release_);
  for (std::size_t left = 1 + rng.below(3); left > 0; --left) {
    const std::string name = random_worker(rng);
    FleetState& fleet = model_.begin_change().fleet;
    if (!fleet.workers.contains(name)) {
      fleet.add(release, name);
      build().add_worker(engine(), name);
    } else if (rng.one_in(20)) {
      fleet.remove(release, name);
      build().find_worker(engine(), name).value().remove().check();
    } else {
      const Order order = random_order(rng, release, fleet.workers.at(name).phase);
      const bool applies = fleet.apply(release, name, order, now_);
      require(
          build().send(engine(), name, order) == (applies ? Outcome::applied : Outcome::refused),
          "a worker follows the rules of the present release");
    }
    model_.acknowledge();
    remember_fleet();
  }
}

void SimulatedHost::make_unmodelled_worker_change(Random& rng) {
  const std::string name = random_worker(rng);
  if (!build().find_worker(engine(), name)) build().add_worker(engine(), name);
  std::ignore =
      build().send(engine(), name, rng.one_of({Order::start, Order::come_up, Order::work}));
}

void SimulatedHost::remember_fleet() { past_[engine().head()] = model_.latest().fleet; }

void SimulatedHost::check_past(Random& rng) {
  past_.erase(past_.begin(), past_.lower_bound(engine().base()));
  if (past_.empty()) return;
  const auto& [sequence, fleet] =
      *std::next(past_.begin(), static_cast<std::ptrdiff_t>(rng.below(past_.size())));
  try {
    require(
        without_hidden_fields(build().read(engine().at(sequence))) == without_hidden_fields(fleet),
        "`at` shows the data that a resource had");
    ++counts_->past_states;
  } catch (const VersionError& error) {
    require(opened_releases_.size() > 1,
            std::string("a release reads its own past: ") + error.what());
  } catch (const PrunedError&) {
    require(sequence < engine().base(), "`at` reads every record from the base on");
  }
}

void SimulatedHost::check_worker_history(Random& rng) try {
  const std::string name = random_worker(rng);
  const std::optional<AnyHandle> worker = build().find_worker(engine(), name);
  if (!worker) return;
  for (const HistoryEntry& entry : worker->history()) {
    const auto then = past_.find(entry.sequence);
    require(then == past_.end() || phase_of(entry.status) == then->second.workers.at(name).phase,
            "`history` shows the states that a resource had");
  }
} catch (const PrunedError&) {  // NOLINT(bugprone-empty-catch): a prune may overtake the reader
}

}  // namespace recount::test
