#pragma once

// Counts what a deploy changes, by kind and by old and new value, for a DeployReport.

#include <cstdint>
#include <set>
#include <span>
#include <utility>
#include <vector>

#include <recount/deploy_report.hpp>

#include "engine/core/state/state_store.hpp"

namespace recount::core {

class ChangeCounter {
 public:
  // Remembers a hash of each resource's data. Every resource must have a machine, and none may be
  // created or removed before `count`.
  explicit ChangeCounter(const StateStore& state_store);

  // Sets the report's `changes` and `changed_resources`. The data of the resources in
  // `changed_data` had changed before this object was made.
  void count(std::span<const Transition> differences, const std::set<Incarnation>& changed_data,
             DeployReport& report) const;

 private:
  const StateStore* state_store_;
  std::vector<std::pair<const Resource*, std::uint64_t>> data_hashes_;
};

}  // namespace recount::core
