#pragma once

// The client of the simulated replicas. It makes changes on any replica that takes itself for the
// leader, remembers which were acknowledged, and checks each answer against that.

#include <cstdint>
#include <map>
#include <set>
#include <stdexcept>
#include <string>

#include "tests/simulation/build.hpp"
#include "tests/support/random.hpp"

namespace recount::test {

// A promise has been broken.
class Violation : public std::logic_error {
 public:
  using std::logic_error::logic_error;
};

inline void require(bool holds, const std::string& otherwise) {
  if (!holds) throw Violation(otherwise);
}

// While one call is paused in the database, other calls may run from start to end. The functions
// throw Violation, and pass on Deposed.
class Client {
 public:
  explicit Client(Random& random) : random_(&random) {}

  // Makes one change or read. `now` is the engine's time.
  void act(Engine& engine, std::size_t release, Time now);
  // Checks all that the engine holds.
  void check(Engine& engine, std::size_t release);
  // Repeats the sends whose outcome is unknown. Each must then have counted exactly once, and each
  // timer must have fired once, so the engine's time must be past their deadlines.
  void check_at_end(Engine& engine, std::size_t release);

  [[nodiscard]] std::size_t acknowledged() const { return acknowledged_.size(); }
  [[nodiscard]] const std::set<std::string>& forgotten() const { return forgotten_; }

 private:
  void send_with_key(Engine& engine, std::size_t key);
  void set_timer(Engine& engine, Time now);
  void move_cursor(Engine& engine);
  void order_worker(Engine& engine, std::size_t release);
  void serve_tenant(Engine& engine);

  Random* random_;
  // Each key adds 1 to a balance.
  std::size_t keys_ = 0;
  std::map<std::size_t, Sequence> acknowledged_;  // the record of each key
  std::size_t timers_ = 0;
  std::set<std::string> acknowledged_timers_;
  Sequence cursor_{};
  // The workers whose last order was acknowledged, with their starts and their work. Only an order
  // changes those two, whichever release leads.
  std::map<std::string, std::pair<std::int64_t, std::int64_t>> workers_;
  std::map<std::string, std::size_t> orders_;  // how many each worker has been given
  std::size_t tenants_ = 0;
  std::set<std::string> forgotten_;  // the namespaces whose erasure was acknowledged
};

}  // namespace recount::test
