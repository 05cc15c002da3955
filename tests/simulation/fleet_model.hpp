#pragma once

// The model of the workers and their fleet, including what a deploy does to them. It uses none of
// the engine's logic.

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <ranges>
#include <string>

#include <recount/time.hpp>

#include "tests/simulation/release.hpp"

namespace recount::test {

enum class Phase : std::uint8_t { idle, starting, running, failed, worn };
enum class Order : std::uint8_t { start, come_up, work, boost, stop };

struct WorkerState {
  Phase phase = Phase::idle;
  std::int64_t starts = 0;
  std::int64_t work = 0;
  std::optional<std::int64_t> shifts;  // Empty if the release does not count them.
  std::optional<Time> deadline;

  bool operator==(const WorkerState&) const = default;
};

struct FleetState {
  std::map<std::string, WorkerState> workers;
  std::int64_t load = 0;
  bool is_busy = false;

  bool operator==(const FleetState&) const = default;

  void add(const Release& release, const std::string& name) {
    workers[name].shifts = release.counts_shifts ? std::optional(0) : std::nullopt;
  }

  void remove(const Release& release, const std::string& name) {
    workers.erase(name);
    settle(release);
  }

  // Returns false if the worker refuses the order.
  bool apply(const Release& release, const std::string& name, Order order, Time now) {
    WorkerState& worker = workers.at(name);
    const Phase phase = worker.phase;
    if (order == Order::start && (phase == Phase::idle || phase == Phase::failed)) {
      enter(worker, Phase::starting, now + release.start_timeout);
      ++worker.starts;
      if (worker.shifts) *worker.shifts += shifts_per_start;
    } else if (order == Order::come_up && phase == Phase::starting) {
      enter(worker, Phase::running);
      if (release.has_lease) worker.deadline = now + lease;
    } else if ((order == Order::work || order == Order::boost) && phase == Phase::running) {
      worker.work += order == Order::work ? release.work_per_unit : work_per_boost;
    } else if (order == Order::stop && (phase == Phase::running || phase == Phase::worn)) {
      enter(worker, Phase::idle);
      if (phase == Phase::worn) worker.work = 0;
    } else {
      return false;
    }
    settle(release);
    return true;
  }

  // Timers only lower the load, so the order in which they fire does not matter.
  void advance_to(const Release& release, Time now) {
    for (WorkerState& worker : workers | std::views::values) {
      if (worker.deadline && *worker.deadline <= now)
        enter(worker, worker.phase == Phase::starting ? Phase::failed : Phase::idle);
    }
    settle(release);
  }

  // Whether a worker is in a state that release `to` cannot know, so that `to` may be refused.
  [[nodiscard]] bool has_unknown_state(const Release& from, const Release& to) const {
    return std::ranges::any_of(workers | std::views::values, [&](const WorkerState& worker) {
      return (worker.phase == Phase::worn && !to.wears_out) ||
             (worker.phase == Phase::failed && from.has_lease && !to.has_lease);
    });
  }

  // Everything stays as it is, except what the release adds or lacks.
  void deploy(const Release& release, Time now) {
    for (WorkerState& worker : workers | std::views::values) {
      worker.shifts =
          release.counts_shifts ? std::optional(shifts_per_start * worker.starts) : std::nullopt;
      // The release is accepted only if its own rules lead from the events to the same data. It
      // then takes Worn for an earlier name of Running.
      if (worker.phase == Phase::worn && !release.wears_out) worker.phase = Phase::running;
      if (worker.phase != Phase::running) continue;
      worker.deadline =
          release.has_lease ? std::optional(worker.deadline.value_or(now + lease)) : std::nullopt;
    }
    settle(release);
  }

 private:
  static void enter(WorkerState& worker, Phase phase, std::optional<Time> deadline = {}) {
    worker.phase = phase;
    worker.deadline = deadline;
  }

  void settle(const Release& release) {
    load = 0;
    for (WorkerState& worker : workers | std::views::values) {
      if (release.wears_out && worker.phase == Phase::running && worker.work >= work_until_worn)
        enter(worker, Phase::worn);
      if (worker.phase == Phase::running) load += running_load;
      if (worker.phase == Phase::starting) load += release.starting_load;
    }
    is_busy = load >= busy_load || (is_busy && load > calm_load);
  }
};

}  // namespace recount::test
