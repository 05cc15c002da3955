#pragma once

// One run through a payload, worked out at once from what is known.

#include <optional>
#include <set>
#include <string>

#include "engine/kinds/release/machine/feature_gates.hpp"

namespace recount::release {

// Sets `data.pass`, and starts and drops the wait clocks.
void run_pass(Data& data, Mode mode, const FeatureGates& features, std::optional<Time> now);

[[nodiscard]] bool is_skipped(const Data& data, std::size_t position);
// Whether a capture fails to show the operator as of now, though it may exist.
[[nodiscard]] bool is_missing_from_capture(const Data& data, const std::string& operator_name);
// The position of the manifest that a task names, if the payload has it.
[[nodiscard]] std::optional<std::size_t> position_of(const Payload& payload, const Task& task);
[[nodiscard]] std::optional<std::size_t> position_of_gate(const Payload& payload,
                                                          const std::string& operator_name);
// How many manifests cannot run while that one fails.
[[nodiscard]] std::size_t count_blocked_behind(const Payload& payload, Mode mode, bool is_serial,
                                               std::size_t position);

// The namespace rule: these can be written to before openshift-apiserver is up. `labels` are the
// run-level labels of namespaces that were seen.
[[nodiscard]] std::set<std::string> bootstrap_namespaces(
    const Payload& payload, const std::map<std::string, std::string>& labels = {});
[[nodiscard]] bool is_apiserver_up(const Data& data);

}  // namespace recount::release
