#pragma once

// Lets the simulated host use the workers of any release, whose C++ types differ.

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include <recount/engine.hpp>

#include "tests/simulation/fleet_model.hpp"

namespace recount::test {

class Build {
 public:
  // `release` is an index into `releases`.
  [[nodiscard]] static const Build& of(std::size_t release);
  virtual ~Build() = default;

  // All the host's machines, including those that no release changes.
  [[nodiscard]] virtual Rules rules() const = 0;
  // Creates the worker and the fleet if they do not exist, and links them.
  virtual void add_worker(Engine& engine, const std::string& name) const = 0;
  [[nodiscard]] virtual std::optional<AnyHandle> find_worker(Engine& engine,
                                                             const std::string& name) const = 0;
  // The worker must exist, and the release must have the order's event.
  virtual Outcome send(Engine& engine, const std::string& name, Order order) const = 0;
  // These leave out the deadlines, which a View does not show.
  [[nodiscard]] virtual FleetState read(Engine& engine) const = 0;
  [[nodiscard]] virtual FleetState read(const Past& past) const = 0;
};

// The phase that a worker's status shows, under any release.
[[nodiscard]] Phase phase_of(const Status& status);

}  // namespace recount::test
