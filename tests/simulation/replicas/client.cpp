#include "tests/simulation/replicas/client.hpp"

#include <algorithm>
#include <tuple>

#include <fmt/core.h>

#include "tests/support/hosting.hpp"
#include "tests/support/ledger.hpp"

namespace recount::test {
namespace {

std::int64_t balance_of(Engine& engine, const std::string& name) {
  const auto ledger = engine.find<Ledger>("", name);
  return ledger ? ledger->data().balance : 0;
}

}  // namespace

void Client::act(Engine& engine, std::size_t release, Time now) {
  if (random_->one_in(100)) return serve_tenant(engine);
  switch (random_->below(12)) {
    case 0: return set_timer(engine, now);
    case 1: return move_cursor(engine);
    case 2: return engine.snapshot();
    case 3: return check(engine, release);
    case 4:
    case 5:
    case 6: return order_worker(engine, release);
    case 7:
      return keys_ > 0 ? send_with_key(engine,
                                       keys_ - 1 - random_->below(std::min<std::size_t>(keys_, 5)))
                       : void();
    default: return send_with_key(engine, keys_++);
  }
}

void Client::send_with_key(Engine& engine, std::size_t key) {
  const std::string text = std::to_string(key);
  const Outcome outcome = engine.ensure<Ledger>("", "sum").send(ImpureRead{}, {.key = text});
  require(outcome == Outcome::applied, "a send was not applied");
  const Sequence first = acknowledged_.emplace(key, outcome.sequence).first->second;
  require(first == outcome.sequence,
          fmt::format("key {} was acknowledged as record {}, and then as record {}", key,
                      number(first), number(outcome.sequence)));
}

void Client::set_timer(Engine& engine, Time now) {
  const std::string name = fmt::format("timer-{}", timers_++);
  engine.create<Ledger>("", name, Scheduled{now + std::chrono::seconds(1 + random_->below(30))});
  acknowledged_timers_.insert(name);
}

void Client::move_cursor(Engine& engine) {
  Subscription reader = engine.subscribe("reader", engine.base());
  while (reader.next(Duration::zero()) && !random_->one_in(50)) continue;
  reader.acknowledge();
  cursor_ = std::max(cursor_, reader.position());
}

void Client::order_worker(Engine& engine, std::size_t release) {
  const Build& build = Build::of(release);
  const std::string name = fmt::format("worker-{}", random_->below(2));
  const std::size_t order = ++orders_[name];
  workers_.erase(name);
  build.add_worker(engine, name);
  const Phase phase = build.read(engine).workers.at(name).phase;
  Order next = phase == Phase::starting ? Order::come_up : Order::start;
  if (phase == Phase::running || phase == Phase::worn)
    next = random_->one_in(6) ? Order::stop : Order::work;
  std::ignore = build.send(engine, name, next);
  const WorkerState after = build.read(engine).workers.at(name);
  if (orders_[name] == order) workers_[name] = {after.starts, after.work};
}

void Client::serve_tenant(Engine& engine) {
  const std::string space = fmt::format("tenant-{}-of-the-host", ++tenants_);
  const auto group = engine.create<Group>(space, "group", {.key = space}, Renamed{space});
  group.link(engine.ensure<Group>("", "region")).check();
  const auto server = group.create<Server>("server", {.actor = space}, Heartbeat{});
  if (random_->one_in(2)) engine.snapshot();
  group.terminate().check();
  server.remove().check();
  Subscription reader = engine.subscribe("reader", engine.base());
  while (reader.next()) continue;
  reader.acknowledge();
  engine.forget({.spaces = {space}});
  forgotten_.insert(space);
}

// None of these reads waits for the database, so no other call runs in between.
void Client::check(Engine& engine, std::size_t release) {
  const std::int64_t sum = balance_of(engine, "sum");
  require(
      sum >= std::ssize(acknowledged_),
      fmt::format("{} sends were acknowledged, but the leader has {}", acknowledged_.size(), sum));
  require(sum <= static_cast<std::int64_t>(keys_),
          fmt::format("{} keys were sent, but the leader has {} sends", keys_, sum));
  for (const std::string& name : acknowledged_timers_)
    require(engine.find<Ledger>("", name).has_value(), name + " is lost");
  require(engine.cursors()["reader"] >= cursor_, "the cursor has gone back");
  const FleetState fleet = Build::of(release).read(engine);
  for (const auto& [name, expected] : workers_) {
    const auto found = fleet.workers.find(name);
    require(found != fleet.workers.end() &&
                std::pair(found->second.starts, found->second.work) == expected,
            name + " has changed without an order");
  }
}

void Client::check_at_end(Engine& engine, std::size_t release) {
  check(engine, release);
  for (std::size_t key = 0; key < keys_; ++key) send_with_key(engine, key);
  check(engine, release);
  engine.tick();
  for (const std::string& name : acknowledged_timers_)
    require(balance_of(engine, name) == 1, name + " did not fire exactly once");
  for (Subscription records = engine.subscribe(engine.base()); const auto entry = records.next();)
    require(!forgotten_.contains(entry->name.space), "a forgotten tenant is in a leader's history");
}

}  // namespace recount::test
