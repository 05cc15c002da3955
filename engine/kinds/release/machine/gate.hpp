#pragma once

// What a payload demands of an operator before it goes on.

#include <optional>
#include <span>
#include <string>

#include "engine/kinds/release/machine/feature_gates.hpp"

namespace recount::release {

inline constexpr std::string_view no_versions = "ClusterOperatorNoVersions";
inline constexpr std::string_view not_available = "ClusterOperatorNotAvailable";
inline constexpr std::string_view degraded = "ClusterOperatorDegraded";
inline constexpr std::string_view updating = "ClusterOperatorUpdating";

// Nothing if the gate at that position passes.
[[nodiscard]] std::optional<Fault> check_gate(const Data& data, std::size_t position, Mode mode,
                                              const FeatureGates& features);
// Whether it waits for a version, whatever else it waits for.
[[nodiscard]] bool awaits_version(const Data& data, const Manifest& gate, Mode mode,
                                  const FeatureGates& features);
// One reason and message for operators that have the same fault.
[[nodiscard]] Objection summarize_gate_faults(std::string_view reason,
                                              const std::set<std::string>& operators);

}  // namespace recount::release
