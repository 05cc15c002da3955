#pragma once

// Computes one pass through a payload. A real pass takes minutes; this one is computed in a single
// step from the operators' statuses and the known results of writes.

#include <optional>
#include <set>
#include <string>

#include "engine/kinds/release/machine/feature_gates.hpp"

namespace recount::release {

// Sets `data.pass`. Starts a wait clock for each gate in a lane that the pass reaches, and discards
// the clocks of the gates that pass.
void run_pass(Data& data, Mode mode, const FeatureGates& features, std::optional<Time> now);

// Returns whether the manifest is unmanaged, belongs to a disabled capability, or was reported as
// skipped.
[[nodiscard]] bool is_skipped(const Data& data, std::size_t position);
// Returns whether the operator may exist although the capture has not shown it yet.
[[nodiscard]] bool is_missing_from_capture(const Data& data, const std::string& operator_name);
// These return the 0-based position of a manifest, or nothing if the payload does not contain it.
[[nodiscard]] std::optional<std::size_t> position_of(const Payload& payload, const Task& task);
[[nodiscard]] std::optional<std::size_t> position_of_gate(const Payload& payload,
                                                          const std::string& operator_name);
// Returns how many manifests cannot run while the manifest at `position` fails.
[[nodiscard]] std::size_t count_blocked_behind(const Payload& payload, Mode mode, bool is_serial,
                                               std::size_t position);

// Returns the namespaces that accept writes before openshift-apiserver is up, under the
// `namespace_gate` profile. `labels` holds the run-level labels of observed namespaces, by name.
[[nodiscard]] std::set<std::string> bootstrap_namespaces(
    const Payload& payload, const std::map<std::string, std::string>& labels = {});
// Returns whether the openshift-apiserver operator is Available.
[[nodiscard]] bool is_apiserver_up(const Data& data);

}  // namespace recount::release
