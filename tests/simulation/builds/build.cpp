#include "tests/simulation/build.hpp"

#include <utility>

#include "tests/simulation/builds/workers.hpp"
#include "tests/support/hosting.hpp"
#include "tests/support/ledger.hpp"
#include "tests/support/storage.hpp"

namespace recount::test {
namespace {

template <std::size_t number>
class TypedBuild final : public Build {
  using Worker = workers::Worker<number>;
  using Fleet = workers::Fleet<number>;

 public:
  [[nodiscard]] Rules rules() const override { return Rules::of<Ledger, Pool, Fleet, Group>(); }

  void add_worker(Engine& engine, const std::string& name) const override {
    engine.batch(
        [&] { engine.ensure<Worker>("", name).link(engine.ensure<Fleet>("", "fleet")).check(); });
  }

  [[nodiscard]] std::optional<AnyHandle> find_worker(Engine& engine,
                                                     const std::string& name) const override {
    return engine.find<Worker>("", name);
  }

  Outcome send(Engine& engine, const std::string& name, Order order) const override {
    const Handle<Worker> worker = engine.find<Worker>("", name).value();
    if constexpr (releases[number].takes_boosts) {
      if (order == Order::boost) return worker.send(workers::Boosted{});
    }
    if (order == Order::start) return worker.send(workers::Started{});
    if (order == Order::come_up) return worker.send(workers::CameUp{});
    return order == Order::work ? worker.send(workers::Worked{}) : worker.send(workers::Stopped{});
  }

  [[nodiscard]] FleetState read(Engine& engine) const override { return read_from(engine); }
  [[nodiscard]] FleetState read(const Past& past) const override { return read_from(past); }

 private:
  static FleetState read_from(auto& source) {
    FleetState state;
    for (const View<Worker>& found : source.template list<Worker>()) {
      WorkerState& worker = state.workers[found.name.name];
      worker = {
          .phase = phase_of(found.status), .starts = found.data.starts, .work = found.data.work};
      if constexpr (releases[number].counts_shifts) worker.shifts = found.data.shifts;
    }
    for (const View<Fleet>& found : source.template list<Fleet>()) {
      state.load = found.data.load;
      state.is_busy = found.status.is_in("Busy");
    }
    return state;
  }
};

template <std::size_t number>
const TypedBuild<number> typed_build{};

}  // namespace

const Build& Build::of(std::size_t release) {
  return [release]<std::size_t... number>(std::index_sequence<number...>) -> const Build& {
    return *std::array<const Build*, releases.size()>{&typed_build<number>...}.at(release);
  }(std::make_index_sequence<releases.size()>());
}

Phase phase_of(const Status& status) {
  static const std::map<std::string, Phase> phases{
      {"Idle", Phase::idle},     {"Starting", Phase::starting}, {"Running", Phase::running},
      {"Failed", Phase::failed}, {"GaveUp", Phase::failed},     {"Worn", Phase::worn}};
  return phases.at(status.states.at(0));
}

}  // namespace recount::test
