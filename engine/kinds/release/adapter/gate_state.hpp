#pragma once

// Says where one operator's gate stands in the latest pass.

#include <optional>
#include <string>

#include "engine/kinds/release/machine/feature_gates.hpp"

namespace recount::release {

struct GateState {
  std::string state;  // Done, Holding, Waiting, Skipped or Unknown
  std::optional<Time> since;
  std::string why;
};

// `position` is that of a gate in the payload of `data`.
[[nodiscard]] GateState gate_state(const Data& data, bool is_serial, std::size_t position);
// Describes what keeps the pass from reaching `position`, such as "behind level 20".
[[nodiscard]] std::string describe_blocker(const Data& data, bool is_serial, std::size_t position);
// Describes what the ClusterVersion is doing, such as "the update to 4.15.2".
[[nodiscard]] std::string describe_work(const Data& data);
// Returns an empty string if the manifest's file name has no run level.
[[nodiscard]] std::string level_of(const Manifest& manifest);
// Returns the fault of the operator's gate among `faults`, or null.
[[nodiscard]] const Fault* gate_fault(const std::vector<Fault>& faults, const std::string& name);

}  // namespace recount::release
