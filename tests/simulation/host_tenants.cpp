// The part of the simulated host that adds, terminates and forgets tenants. A tenant is a namespace
// with a group that owns a server. The server has an uptime timer and a finalizer.

#include <fmt/core.h>

#include "engine/runtime/failure_notes.hpp"
#include "tests/simulation/host.hpp"
#include "tests/support/decompressed.hpp"

namespace recount::test {

std::map<std::string, Tenancy> SimulatedHost::read_tenants() {
  std::map<std::string, Tenancy> tenants;
  std::int64_t alive = 0;
  for (const View<Server>& server : engine().list<Server>()) {
    const std::string& space = server.name.space;
    const bool is_terminating = server.status.health == Health::terminating;
    tenants[space] = server.status.notes.empty() ? Tenancy::active : Tenancy::failing;
    if (is_terminating) tenants[space] = Tenancy::terminating;
    alive += int{server.status.is_in("Alive")};
    const std::vector<View<Group>> owners = server.handle.parents<Group>();
    require(
        owners.size() == 1 && (owners[0].status.health == Health::terminating) == is_terminating,
        "a server terminates with its owner");
    require(engine().list<Server>({.index = "vm", .value = space}).size() == 1,
            "an index finds a server");
  }
  const auto region = engine().find<Group>("", "region");
  require(engine().counts<Group>().total == tenants.size() + (region ? 1 : 0),
          "an owner goes with its last child");
  require((region ? region->data().alive : 0) == alive, "the region counts its servers");
  return tenants;
}

void SimulatedHost::change_tenant(Random& rng) {
  const std::map<std::string, Tenancy>& tenants = model_.latest().tenants;
  if (rng.below(3) >= tenants.size()) return add_tenant();
  advance_tenant(std::string(tenants.begin()->first), rng.one_in(2));
}

void SimulatedHost::add_tenant() {
  const std::string space = fmt::format("tenant-{}-of-the-host", ++tenants_added_);
  const auto region = engine().ensure<Group>("", "region");
  unforgotten_.insert(space);
  beating_.insert(space);
  model_.begin_change().tenants[space] = Tenancy::active;
  for (const bool is_first : {true, false}) {
    const bool has_run = engine().batch({.key = space, .actor = space}, [&] {
      const auto group = engine().create<Group>(space, "group", Renamed{space});
      group.link(region).check();
      group.create<Server>("server", Placed{"east", space}, Heartbeat{});
    });
    require(has_run == is_first, "a batch with a key runs once");
  }
  model_.acknowledge();
}

void SimulatedHost::advance_tenant(const std::string& space, bool skips_failure) {
  const Handle<Server> server = engine().find<Server>(space, "server").value();
  std::map<std::string, Tenancy>& tenants = model_.begin_change().tenants;
  Tenancy& tenancy = tenants.at(space);
  if (tenancy == Tenancy::terminating) {
    tenants.erase(space);
    server.remove({.key = "remove " + space}).check();
  } else if (tenancy == Tenancy::failing || skips_failure) {
    tenancy = Tenancy::terminating;
    engine().find<Group>(space, "group").value().terminate({.trace = space}).check();
  } else {
    tenancy = Tenancy::failing;
    runtime::note_failure(core::EngineImpl::of(engine()), server.incarnation(), space, 3);
    engine().flush();
  }
  model_.acknowledge();
}

void SimulatedHost::erase_tenants(Random& rng, const StageObserver& begin) {
  if (model_.latest().tenants.empty()) add_tenant();
  const std::string space = model_.latest().tenants.begin()->first;
  while (model_.latest().tenants.contains(space)) advance_tenant(space, rng.one_in(2));
  if (model_.latest().cursor) read_records(true);
  begin(Stage::erasure);
  forget_removed_tenants();
}

void SimulatedHost::forget_removed_tenants() {
  ForgetOptions options;
  for (const std::string& space : unforgotten_) {
    if (!model_.latest().tenants.contains(space)) options.spaces.push_back(space);
  }
  is_erasing_ = true;
  engine().forget(options);
  is_erasing_ = false;
  for (const std::string& space : options.spaces) forgotten_.insert(unforgotten_.extract(space));
  require(read_state() == model_.latest(), "an erasure changes no resource that exists");
  ++counts_->erasures;
}

// It runs after the crash, so it also shows that the erasure was durable.
void SimulatedHost::check_tenants_are_erased() {
  for (const std::string& space : std::exchange(forgotten_, {})) {
    for (const std::string& file : files_holding_even_compressed(folder_, space))
      throw BrokenGuarantee(fmt::format("no file holds what was forgotten: {} in {}", space, file));
  }
}

void SimulatedHost::check_uptime_timers() {
  for (const View<Server>& server : engine().list<Server>()) {
    if (!beating_.contains(server.name.space)) continue;
    require(server.status.is_in("Alive"), "an uptime timer does not count downtime");
    ++counts_->kept_uptime_timers;
  }
}

}  // namespace recount::test
